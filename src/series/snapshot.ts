import * as z from 'zod/mini';
import { messageOf } from '../model/errors.js';
import { keyOf, type SeriesKey } from '../model/series-key.js';
import { count, parseShape } from '../model/shape.js';
import type { Total } from './kinds/kind.js';
import { meaningOf } from './metric-spec.js';
import type { Series, SeriesSet } from './series-set.js';

export const SNAPSHOT_VERSION = 1;
const ID_LIMIT = 2 ** 31 - 2 ** 24;

const lineCounts = z.object({ lines: count, unmatched: count, skipped: count });

/** A series that has gone keeps only its id. */
const savedSeries = z.object({
  id: count,
  /** Label values; null for `overflow`. */
  by: z.nullable(z.array(z.string())),
  value: z.optional(z.string()),
  counts: z.optional(z.array(count)),
  seenAt: z.optional(z.number()),
});

const savedMetric = z.object({
  name: z.string(),
  /** Ids hold while this is unchanged. */
  shape: z.string(),
  /** Totals hold while this is unchanged too. */
  meaning: z.string(),
  series: z.array(savedSeries),
});

const progress = { nextId: count.check(z.lte(ID_LIMIT)), counts: lineCounts };

const snapshot = z.object({
  version: z.literal(SNAPSHOT_VERSION),
  ...progress,
  metrics: z.array(savedMetric),
  /** Metrics that have left the configuration or been redefined, in case they return. */
  departed: z.optional(z.array(z.extend(savedMetric, { leftAt: z.number() }))),
  remembered: z.optional(z.array(z.tuple([z.string(), z.string()]))),
});

/** What has changed since a snapshot. It holds whole values, so it needs no definitions to be applied. */
export const snapshotPatch = z.object({
  ...progress,
  /** For each of the snapshot's metrics. */
  series: z.array(z.array(savedSeries)),
  remembered: z.optional(z.array(z.tuple([z.string(), z.nullable(z.string())]))),
});

export type SavedSeries = z.infer<typeof savedSeries>;
export type SavedMetric = z.infer<typeof savedMetric>;
export type Snapshot = z.infer<typeof snapshot>;
export type DepartedMetric = NonNullable<Snapshot['departed']>[number];
export type SnapshotPatch = z.infer<typeof snapshotPatch>;

function damaged(what: string): never {
  throw new Error(`the saved totals are damaged: ${what}`);
}

/** Checks the outline of parsed JSON. `restoreValues` checks what depends on a metric's definition. */
export function checkSnapshot(saved: unknown): Snapshot {
  const { version = SNAPSHOT_VERSION } = (saved ?? {}) as { version?: unknown };
  if (version !== SNAPSHOT_VERSION) {
    throw new Error(`the saved totals are of version ${JSON.stringify(version)}, not ${SNAPSHOT_VERSION}`);
  }
  return parseShape(snapshot, saved, 'the saved totals are damaged');
}

export function patchSnapshot(saved: Snapshot, patches: readonly SnapshotPatch[]): Snapshot {
  const { nextId, counts } = patches.at(-1) ?? saved;
  const metrics = saved.metrics.map((metric, at) => {
    const changed = patches.flatMap((patch) => patch.series[at] ?? []);
    if (changed.length === 0) return metric;
    const latest = new Map(
      [...metric.series, ...changed].map((series) => [JSON.stringify(series.by), series]),
    );
    return { ...metric, series: [...latest.values()] };
  });
  const remembered = new Map(saved.remembered);
  for (const patch of patches) updateRemembered(remembered, patch.remembered ?? []);
  return { ...saved, nextId, counts, metrics, remembered: [...remembered] };
}

/** Keeps the keys in the order in which they were last stored. */
export function updateRemembered(
  remembered: Map<string, string>,
  changes: Iterable<readonly [string, string | null]>,
): void {
  for (const [key, stored] of changes) {
    remembered.delete(key);
    if (stored !== null) remembered.set(key, stored);
  }
}

/** Each series becomes JSON only when it is written, which can then be done a little at a time. */
export function describeSet(
  set: SeriesSet,
): Omit<SavedMetric, 'series'> & { series: Series<Total | undefined>[] } {
  const { name, shape, spec, retired, live } = set;
  return { name, shape, meaning: meaningOf(spec), series: [...retired.values(), ...live.values()] };
}

export function saveSet(set: SeriesSet): SavedMetric {
  const described = describeSet(set);
  return { ...described, series: described.series.map((series) => series.toJSON()) };
}

export function restoreIds(set: SeriesSet, saved: readonly SavedSeries[], nextId: number): void {
  let free = 0;
  for (const id of saved.map((series) => series.id).sort((a, b) => a - b)) {
    if (id < free) damaged(`${set.name} has the id ${id} twice`);
    free = id + set.width;
  }
  const keys = new Map(saved.map((series) => [savedKey(set, series), series.id]));
  if (free > nextId || keys.size < saved.length) damaged(`${set.name} has bad ids`);
  for (const [key, id] of keys) set.reserve(key, id);
}

/** Under a lowered `max_series`, several may land in `overflow`. */
export function restoreValues(set: SeriesSet, saved: readonly SavedSeries[], now: number): void {
  for (const series of saved) {
    const { value, counts, seenAt = now } = series;
    if (value === undefined) continue;
    const key = savedKey(set, series);
    try {
      const total = set.kind.load({ value, counts });
      set.touch(key, Math.min(seenAt, now))?.total.merge(total, now);
    } catch (error) {
      damaged(`${set.name} ${messageOf(error)}`);
    }
  }
}

function savedKey({ name, labels }: SeriesSet, { by }: SavedSeries): SeriesKey {
  if (by ? by.length !== labels.length : labels.length === 0)
    damaged(`${name} has the wrong number of labels`);
  return by && keyOf(by);
}
