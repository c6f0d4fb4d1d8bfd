export { PM_ERR, PcpError, pmErrStr } from '../model/errors.js';
export { EVENT_FLAGS } from '../model/events.js';
export { eventFeed, type EventFeed } from './event-feed.js';
export { defineMetric, helpText } from './metric.js';
export type {
  AgentEvent,
  Client,
  Identity,
  InstanceDomain,
  LabelledInstance,
  Metric,
  Stored,
} from './metric.js';
export { serveAgent, type Agent, type ServeOptions } from './serve.js';
export { installAgent, removeAgent } from './install.js';
export type { InstallOptions } from '../install/index.js';
