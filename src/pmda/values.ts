import { PM_ERR, PcpError } from '../model/errors.js';
import type { EventRecord } from '../model/events.js';
import { NO_INDOM, NO_INSTANCE } from '../model/ids.js';
import type { ValueType } from '../model/metric.js';
import { fitsType } from '../model/values.js';
import { decodeStringBytes, decodeValue, type RawValueSet } from '../wire/decode-values.js';
import { isLongType, type Value, type ValueList, type ValueSet } from '../wire/encode-values.js';
import type { Catalogue, Entry } from './catalogue.js';
import { inTime, type Exchange } from './exchange.js';
import { listInstances } from './instances.js';
import type { AgentEvent, Client, LabelledInstance, Metric, ValueOf } from './metric.js';

type Members = readonly LabelledInstance[];

const SINGULAR: Members = [{ id: NO_INSTANCE, name: '' }];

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

/** A metric that fails or is late gets an error code; the others keep their values. */
export async function fetchValues(
  pmids: readonly number[],
  exchange: Exchange,
): Promise<ValueSet<ValueList>[]> {
  checkRepeats(pmids);
  const failure = (pmid: number, error: unknown): ValueSet => ({ pmid, error: exchange.codeFor(error) });
  // Metrics that share an instance domain share one listing of it.
  const listings = new Map<number, Promise<Members>>();
  const wantedOf = (indom: number): Promise<Members> => {
    const listing = listings.get(indom) ?? listWanted(indom, exchange);
    listings.set(indom, listing);
    return listing;
  };
  // Everything is refreshed before anything is read, so that synchronous reads all see one moment.
  const prepared = await Promise.all(
    pmids.map((pmid) => refresh(pmid, wantedOf, exchange).catch((error: unknown) => failure(pmid, error))),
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
  readonly wanted: Members;
}

async function listWanted(indom: number, exchange: Exchange): Promise<Members> {
  return exchange.client.select(indom, await listInstances(indom, exchange));
}

async function refresh(
  pmid: number,
  wantedOf: (indom: number) => Promise<Members>,
  exchange: Exchange,
): Promise<Selection> {
  const { metric, descriptor } = exchange.catalogue.entry(pmid);
  const wanted = descriptor.indom === NO_INDOM ? SINGULAR : await wantedOf(descriptor.indom);
  await inTime(metric.refresh?.(exchange.client, wanted), exchange);
  return { metric, descriptor, wanted };
}

async function read(
  { metric, descriptor, wanted }: Selection,
  exchange: Exchange,
): Promise<ValueSet<ValueList>> {
  const { pmid, type } = descriptor;
  const readings = readEach(metric, wanted, exchange.client);
  const results = readings.some(isPromise) ? await inTime(Promise.all(readings), exchange) : readings;
  const instances = new Int32Array(wanted.length);
  const length = keepGiven(metric, wanted, results, instances);
  if (isLongType(type)) return { pmid, type, values: { length, instances, numbers: results as number[] } };
  const values = Array.from({ length }, (_, index) => ({
    instance: instances[index] as number,
    value: toWire(results[index] as ValueOf<ValueType>, exchange.catalogue),
  }));
  return { pmid, type, values };
}

// Each long loop has a small function of its own, which V8 can optimise quickly.

const isPromise = (reading: unknown): boolean => reading instanceof Promise;

function readEach(metric: Metric, wanted: Members, client: Client): unknown[] {
  return wanted.map((instance) => metric.read?.(client, instance));
}

/** Moves the results that are values to the front, with their ids in `instances`, and says how many they are. */
function keepGiven(
  { name, type }: Metric,
  wanted: Members,
  results: unknown[],
  instances: Int32Array,
): number {
  let length = 0;
  for (let index = 0; index < wanted.length; index++) {
    const result = results[index];
    if (result === undefined) continue;
    if (!fitsType(type, result)) throw new TypeError(`${name} was given a value that is no ${type}`);
    instances[length] = (wanted[index] as LabelledInstance).id;
    results[length++] = result;
  }
  return length;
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
    const { metric, descriptor } = catalogue.entry(pmid);
    if (!metric.store) throw new PcpError(PM_ERR.PERMISSION);
    if (performance.now() >= exchange.dueAt) throw new PcpError(PM_ERR.AGAIN);
    const listed = descriptor.indom === NO_INDOM ? SINGULAR : await listInstances(descriptor.indom, exchange);
    const members = new Map(listed.map((one) => [one.id, one]));
    const isEvent = metric.type.endsWith('event');
    const stored = values.map(({ instance: id, value }) => {
      const instance = members.get(id);
      if (!instance) throw new PcpError(PM_ERR.INST);
      return { instance, value: isEvent ? decodeStringBytes(value) : decodeValue(metric.type, value) };
    });
    await inTime(metric.store(client, stored), exchange);
  }
}
