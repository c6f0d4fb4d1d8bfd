export { PM_ERR, PcpError, pmErrStr } from '../model/errors.js';
export { EVENT_FLAGS, type EventRecord } from '../model/events.js';
export type { Labels } from '../model/labels.js';
export type { Stamp } from '../model/stamp.js';
export type {
  Archive,
  ArchiveOptions,
  Description,
  InstanceDomain,
  InstanceOptions,
  Metric,
  MetricOptions,
  Reading,
  Sample,
  Time,
  Value,
} from './types.js';
export { createArchive, pmLogWriteMark } from './writer.js';
