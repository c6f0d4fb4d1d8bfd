import { PM_ERR, PcpError } from '../model/errors.js';
import type { EventRecord } from '../model/events.js';
import { NO_INSTANCE } from '../model/ids.js';
import type { InstanceValue, ValueSet } from '../wire/encode-values.js';
import type { Catalogue, DeclaredMetric } from './catalogue.js';
import type { Instances } from './instances.js';
import { EINVAL } from './refusal.js';
import { END_OF_32_BITS, checkStamp } from './time.js';
import type { Reading, Sample, Value } from './types.js';

/** Numbers each sample and each reading. */
let lastSerial = 0;

/** Checks a sample against what was declared. The encoder checks the values. The sets are lent until the next call. */
export function toValueSets(catalogue: Catalogue, sample: Sample): ValueSet[] {
  const sets: ValueSet[] = [];
  const serial = ++lastSerial;
  for (const entry of sample) {
    const metric = entry[0] as DeclaredMetric | undefined;
    if (metric?.catalogue !== catalogue) {
      throw new PcpError(
        PM_ERR.PMID,
        "each entry of a sample must start with a metric from this archive's metric()",
      );
    }
    if (metric.seenIn === serial) throw new PcpError(EINVAL, `${metric.name} is in the sample twice`);
    metric.seenIn = serial;
    const reading = entry[1];
    if (
      (typeof reading === 'number' || typeof reading === 'bigint') &&
      !metric.instances &&
      !metric.isEvent
    ) {
      metric.numberSet.values[0].value = reading;
      sets.push(metric.numberSet);
    } else sets.push(toValueSet(metric, reading));
  }
  if (sets.length > 0) return sets;
  throw new PcpError(PM_ERR.TOOSMALL, 'a sample cannot be empty, as PCP would read it as a mark');
}

function toValueSet(metric: DeclaredMetric, reading: Reading): ValueSet {
  const { pmid, type, instances } = metric;
  if (reading === null) return { pmid, type, values: [] };
  if (typeof reading === 'object' && 'error' in reading)
    return { pmid, error: errorCode(metric, reading.error) };
  const values = instances
    ? instanceValues(metric, instances, reading)
    : [{ instance: NO_INSTANCE, value: reading as Value }];
  if (metric.isEvent) for (const { value } of values) checkEvents(metric, value as Value);
  return { pmid, type, values };
}

function errorCode({ name }: DeclaredMetric, code: number): number {
  if (code < 0 && (code | 0) === code) return code;
  throw new PcpError(EINVAL, `${name}: an error code must be a whole number below 0, not ${code}`);
}

function instanceValues({ name }: DeclaredMetric, instances: Instances, reading: Reading): InstanceValue[] {
  const refuse = (fault: string): never => {
    throw new PcpError(PM_ERR.INST, `${name} ${fault}`);
  };
  const needsPairs = 'has instances, so it takes [instance, value] pairs, such as a Map';
  if (typeof reading !== 'object' || !reading || !(Symbol.iterator in reading)) return refuse(needsPairs);
  const values: InstanceValue[] = [];
  const serial = ++lastSerial;
  for (const pair of reading as Iterable<readonly [string | number, Value]>) {
    if (typeof pair !== 'object') refuse(needsPairs);
    const member =
      instances.find(pair[0]) ?? refuse(`has no instance ${JSON.stringify(pair[0])}: add it first`);
    if (member.seenIn === serial) refuse(`has two values for instance "${member.name}"`);
    member.seenIn = serial;
    values.push({ instance: member.id, value: pair[1] });
  }
  return values;
}

function checkEvents(metric: DeclaredMetric, value: Value): void {
  if (value instanceof Uint8Array && value.length > 0 && value.length % 4 === 0) return;
  if (!Array.isArray(value)) {
    throw new PcpError(PM_ERR.CONV, `${metric.name} takes an array of event records, or the bytes of one`);
  }
  for (const record of value as readonly EventRecord[]) checkEvent(metric, record);
}

function checkEvent({ name, type, catalogue }: DeclaredMetric, record: EventRecord): void {
  checkStamp(record.stamp);
  if (type === 'event' && record.stamp.sec >= END_OF_32_BITS) {
    throw new PcpError(PM_ERR.TOOBIG, `${name}: an event after January 2038 needs type highres_event`);
  }
  // Tools cannot show a parameter that has no descriptor.
  if ('missed' in record || record.parameters.every(({ pmid, type }) => catalogue.find(pmid)?.type === type))
    return;
  throw new PcpError(PM_ERR.PMID, `${name}: each event parameter must be declared as a metric of its type`);
}
