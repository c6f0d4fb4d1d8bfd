import { fitsType } from '../model/values.js';
import { amountType, type Amount } from './numbers.js';
import { keyOf, valuesOf, type SeriesKey } from './series-key.js';
import type { SeriesSet } from './series.js';
import { labelFields } from './spec.js';
import { isCount, isListOf, isRecord, isTextList } from './untrusted.js';

const VERSION = 1;
const ID_LIMIT = 2 ** 31 - 2 ** 24;

export interface LineCounts {
  lines: number;
  /** Lines that fed no metric, abandoned ones aside. */
  unmatched: number;
  /** Values that were not numbers, and lines abandoned for their length or a regex's time. */
  skipped: number;
}

/** A series that has gone keeps only its id. */
interface SavedSeries {
  readonly id: number;
  /** Label values; null for `overflow`. */
  readonly by: readonly string[] | null;
  /** Text, as JSON cannot hold a 64-bit integer. */
  readonly value?: string;
  readonly counts?: readonly number[];
  readonly seenAt?: number;
}

interface SavedMetric {
  readonly name: string;
  /** Ids hold while this is unchanged. */
  readonly shape: string;
  /** Totals hold while this is unchanged too. */
  readonly meaning: string;
  readonly series: readonly SavedSeries[];
}

export interface Snapshot {
  readonly version: typeof VERSION;
  readonly nextId: number;
  readonly counts: Readonly<LineCounts>;
  readonly metrics: readonly SavedMetric[];
}

function meaningOf({ spec }: SeriesSet): string {
  const { type, match, value, scale = 1, integer = false, unit, when = {}, unless = {} } = spec;
  const conditions = [when, unless].map((condition) => Object.entries(condition).sort());
  return JSON.stringify([type, match, value, scale, integer, unit, labelFields(spec), conditions]);
}

export function takeSnapshot(sets: readonly SeriesSet[], nextId: number, counts: LineCounts): Snapshot {
  return { version: VERSION, nextId, counts: { ...counts }, metrics: sets.map(saveMetric) };
}

function saveMetric(set: SeriesSet): SavedMetric {
  const by = (key: SeriesKey): string[] | null => (key === null ? null : valuesOf(key, set.labelCount));
  const series: SavedSeries[] = Array.from(set.retired, ([key, id]) => ({ id, by: by(key) }));
  for (const [key, { id, value, counts, seenAt }] of set.live) {
    series.push({
      id,
      by: by(key),
      value: String(value),
      seenAt,
      ...(set.width > 0 && { counts: [...counts] }),
    });
  }
  return { name: set.name, shape: set.shape, meaning: meaningOf(set), series };
}

function damaged(what: string): never {
  throw new Error(`the saved totals are damaged: ${what}`);
}

/** Checks the outline of parsed JSON. `restoreMetrics` checks what depends on a metric's definition. */
export function checkSnapshot(saved: unknown): Snapshot {
  if (!isRecord(saved)) damaged('they are not an object');
  const { version, nextId, counts, metrics } = saved;
  if (version !== VERSION) {
    throw new Error(`the saved totals are of version ${JSON.stringify(version)}, not ${VERSION}`);
  }
  if (!isCount(nextId) || nextId > ID_LIMIT) damaged('bad nextId');
  const { lines, unmatched, skipped } = isRecord(counts) ? counts : {};
  if (!isCount(lines) || !isCount(unmatched) || !isCount(skipped)) damaged('bad counts');
  if (!isListOf(metrics, isSavedMetric)) damaged('bad metrics');
  return { version, nextId, counts: { lines, unmatched, skipped }, metrics };
}

function isSavedMetric(metric: unknown): metric is SavedMetric {
  return (
    isRecord(metric) &&
    isTextList([metric.name, metric.shape, metric.meaning]) &&
    isListOf(metric.series, isSavedSeries)
  );
}

function isSavedSeries(series: unknown): series is SavedSeries {
  if (!isRecord(series)) return false;
  const { id, by, value = '', counts = [], seenAt = 0 } = series;
  const totals = typeof value === 'string' && isListOf(counts, isCount) && Number.isFinite(seenAt);
  return isCount(id) && (by === null || isTextList(by)) && totals;
}

/** Fills empty sets with what the snapshot has for them, and with the series that they declare. */
export function restoreMetrics(
  sets: readonly SeriesSet[],
  snapshot: Snapshot,
  keepsValues: (set: SeriesSet) => boolean,
  now: number,
): void {
  const saved = sets.map((set) =>
    snapshot.metrics.find(({ name, shape }) => name === set.name && shape === set.shape),
  );
  // Every old id comes first, so that a new metric takes up those of its shape.
  sets.forEach((set, index) => restoreIds(set, saved[index]?.series ?? [], snapshot.nextId));
  sets.forEach((set, index) => {
    const { meaning, series = [] } = saved[index] ?? {};
    set.declare(now);
    if (keepsValues(set) && meaning === meaningOf(set)) restoreValues(set, series, now);
    set.trimRetired();
  });
}

function restoreIds(set: SeriesSet, saved: readonly SavedSeries[], nextId: number): void {
  let free = 0;
  for (const id of saved.map((series) => series.id).sort((a, b) => a - b)) {
    if (id < free) damaged(`${set.name} has the id ${id} twice`);
    free = id + (set.width || 1);
  }
  for (const series of saved) set.retired.set(savedKey(set, series), series.id);
  if (free > nextId || set.retired.size < saved.length) damaged(`${set.name} has bad ids`);
}

function restoreValues(set: SeriesSet, saved: readonly SavedSeries[], now: number): void {
  for (const series of saved) {
    const { value, counts = [], seenAt = now } = series;
    if (value === undefined) continue;
    if (counts.length !== set.width) damaged(`${set.name} has the wrong number of buckets`);
    const totals = { value: savedAmount(set, value), counts: [...counts], seenAt: Math.min(seenAt, now) };
    set.merge(savedKey(set, series), totals);
  }
}

function savedKey({ name, labelCount }: SeriesSet, { by }: SavedSeries): SeriesKey {
  if (by ? by.length !== labelCount : labelCount === 0) damaged(`${name} has the wrong number of labels`);
  return by && keyOf(by);
}

function savedAmount({ name, spec }: SeriesSet, text: string): Amount {
  const value = spec.integer && /^-?\d{1,20}$/.test(text) ? BigInt(text) : Number(text);
  const rightKind = spec.integer ? typeof value === 'bigint' : Number.isFinite(value);
  return rightKind && fitsType(amountType(spec), value) ? value : damaged(`${name} has a bad value`);
}
