import { PM_ERR, PcpError } from '../model/errors.js';
import type { EventRecord } from '../model/events.js';
import { NO_INSTANCE } from '../model/ids.js';
import type { ValueType } from '../model/metric.js';
import { fitsType } from '../model/values.js';
import { withDeadline } from '../os/deadline.js';
import { decodeStringBytes, decodeValue, type RawValueSet } from '../wire/decode-values.js';
import type { InstanceValue, Value, ValueSet } from '../wire/encode-values.js';
import type { Catalogue, Entry } from './catalogue.js';
import type { Context } from './clients.js';
import type { AgentEvent, LabelledInstance, ValueOf } from './metric.js';

/** One fetch or store. */
export interface Exchange {
  readonly catalogue: Catalogue;
  readonly client: Context;
  /** When the answer is due, on the clock of `performance.now`. */
  readonly dueAt: number;
  /** The error code to give the client for something thrown. */
  codeFor(error: unknown): number;
}

const SINGULAR: readonly LabelledInstance[] = [{ id: NO_INSTANCE, name: '' }];

/** pmcd passes on a request that names one metric thousands of times, and the answer could take gigabytes. */
const MAX_REPEATS = 8;

function checkRepeats(pmids: readonly number[]): void {
  if (pmids.length <= MAX_REPEATS) return;
  const counts = new Map<number, number>();
  for (const pmid of pmids) {
    const count = (counts.get(pmid) ?? 0) + 1;
    if (count > MAX_REPEATS) throw new PcpError(PM_ERR.TOOBIG);
    counts.set(pmid, count);
  }
}

function inTime<Result>(work: Result | Promise<Result>, { dueAt }: Exchange): Result | Promise<Result> {
  return work instanceof Promise ? withDeadline(work, dueAt - performance.now()) : work;
}

/** A metric that fails or is late gets an error code; the others keep their values. */
export async function fetchValues(pmids: readonly number[], exchange: Exchange): Promise<ValueSet[]> {
  checkRepeats(pmids);
  const failure = (pmid: number, error: unknown): ValueSet => ({ pmid, error: exchange.codeFor(error) });
  // Everything is refreshed before anything is read, so that synchronous reads all see one moment.
  const prepared = await Promise.all(
    pmids.map((pmid) => refresh(pmid, exchange).catch((error: unknown) => failure(pmid, error))),
  );
  return Promise.all(
    prepared.map(async (one) =>
      'pmid' in one
        ? one
        : read(one, exchange).catch((error: unknown) => failure(one.descriptor.pmid, error)),
    ),
  );
}

interface Selection extends Entry {
  readonly wanted: readonly LabelledInstance[];
}

async function refresh(pmid: number, exchange: Exchange): Promise<Selection> {
  const { catalogue, client } = exchange;
  const { metric, descriptor } = catalogue.entry(pmid);
  const wanted =
    metric.instances?.list(client).filter(({ id }) => client.wants(descriptor.indom, id)) ?? SINGULAR;
  await inTime(metric.refresh?.(client, wanted), exchange);
  return { metric, descriptor, wanted };
}

async function read({ metric, descriptor, wanted }: Selection, exchange: Exchange): Promise<ValueSet> {
  const { pmid, type } = descriptor;
  const readings = wanted.map((instance) => metric.read?.(exchange.client, instance));
  const results = readings.some((reading) => reading instanceof Promise)
    ? await inTime(Promise.all(readings.map(async (reading) => reading)), exchange)
    : (readings as (ValueOf<ValueType> | undefined)[]);
  const values: InstanceValue[] = [];
  wanted.forEach(({ id }, index) => {
    const result = results[index];
    if (result === undefined) return;
    if (!fitsType(type, result)) throw new TypeError(`${metric.name} was given a value that is no ${type}`);
    values.push({ instance: id, value: toWire(result, exchange.catalogue) });
  });
  return { pmid, type, values };
}

function toWire(value: ValueOf<ValueType>, catalogue: Catalogue): Value {
  if (!Array.isArray(value)) return value as Exclude<typeof value, readonly AgentEvent[]>;
  return (value as readonly AgentEvent[]).map((event): EventRecord => {
    if ('missed' in event) return event;
    // An undeclared parameter would make pmlogger write an unreadable archive, so `named` refuses it.
    const parameters = event.parameters.map(([{ name }, scalar]) => {
      const { pmid, type } = catalogue.named(name).descriptor;
      return { pmid, type, value: scalar };
    });
    return { ...event, parameters };
  });
}

export async function storeValues(sets: readonly RawValueSet[], exchange: Exchange): Promise<void> {
  const { catalogue, client } = exchange;
  checkRepeats(sets.map(({ pmid }) => pmid));
  for (const { pmid, values } of sets) {
    const { metric } = catalogue.entry(pmid);
    if (!metric.store) throw new PcpError(PM_ERR.PERMISSION);
    if (performance.now() >= exchange.dueAt) throw new PcpError(PM_ERR.AGAIN);
    const members = new Map((metric.instances?.list(client) ?? SINGULAR).map((one) => [one.id, one]));
    const isEvent = metric.type.endsWith('event');
    const stored = values.map(({ instance: id, value }) => {
      const instance = members.get(id);
      if (!instance) throw new PcpError(PM_ERR.INST);
      return { instance, value: isEvent ? decodeStringBytes(value) : decodeValue(metric.type, value) };
    });
    await inTime(metric.store(client, stored), exchange);
  }
}
