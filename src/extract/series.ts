import type { Column } from './column.js';
import { addAmounts, addDoubles, type Amount } from './numbers.js';
import { keyOf, valuesOf, type SeriesKey } from './series-key.js';
import { DEFAULT_MAX_SERIES, labelFields, type MetricSpec } from './spec.js';

/** Ids are never reused, so they can run out. The room above this is for declared series and `overflow`. */
export const MAX_ID = 2 ** 30;

/** What a command's metrics share, so that ids outlive any one of them and agree among them. */
export interface IdSource {
  next: number;
  readonly sets: SeriesSet[];
}

export interface Series {
  /** A histogram's buckets take this id and those after it. */
  readonly id: number;
  value: Amount;
  /** For a histogram, how many values fell in each bucket alone, and last above them all. */
  readonly counts: number[];
  seenAt: number;
}

/** One metric's series, within `max_series`. */
export class SeriesSet {
  readonly live = new Map<SeriesKey, Series>();
  /** The ids of the series that went most recently, in case they come back. */
  readonly retired = new Map<SeriesKey, number>();
  readonly labelCount: number;
  /** Metrics of one shape give a series one id, since pmie and derived metrics pair values by instance. */
  readonly shape: string;
  /** How many buckets each series has. */
  readonly width: number;
  readonly #declared: ReadonlySet<SeriesKey>;
  readonly #max: number;
  readonly #bounds: readonly number[];
  readonly #adds: boolean;
  #staged = new Map<SeriesKey, Amount>();
  #nextExpiry = -Infinity;

  constructor(
    readonly name: string,
    readonly spec: MetricSpec,
    private readonly ids: IdSource,
  ) {
    const labels = labelFields(spec).map(([label]) => label);
    this.labelCount = labels.length;
    this.shape = JSON.stringify([labels, spec.buckets]);
    this.#bounds = spec.buckets ?? [];
    this.width = spec.buckets ? spec.buckets.length + 1 : 0;
    this.#max = spec.maxSeries ?? DEFAULT_MAX_SERIES;
    this.#adds = spec.type !== 'gauge' && spec.type !== 'counter';
    const declared: NonNullable<MetricSpec['series']> =
      spec.series ?? (labels.length === 0 && this.#adds ? [{}] : []);
    this.#declared = new Set(declared.map((series) => keyOf(labels.map((label) => series[label] ?? ''))));
  }

  /** Adds, at zero, the series that exist from the start. */
  declare(now: number): void {
    for (const key of this.#declared) if (!this.live.has(key)) this.#create(key, now);
  }

  record(key: SeriesKey, value: Amount, now: number): void {
    const series = this.#touch(key, now);
    series.value = this.#adds ? addAmounts(series.value, value) : value;
    if (this.width > 0) countInBucket(series.counts, this.#bounds, value);
  }

  /** `fed` has a flag for each line to record, which is set if the line has a double. */
  recordDoubles(column: Column, fed: Uint8Array, now: number): void {
    const found = new Array<Series | undefined>(column.labelSets.length).fill(undefined);
    // Series are looked up in the order of their lines, as that decides which of them get in under `max_series`.
    for (let line = 0; (line = this.#recordFound(column, line, fed, found)) < fed.length;) {
      found[column.labelIds[line] as number] = this.#touch(column.keyAt(line), now);
    }
  }

  /** Stops at a line whose series has not been looked up. V8 compiles this loop far sooner without that. */
  #recordFound(column: Column, line: number, fed: Uint8Array, found: (Series | undefined)[]): number {
    const { doubles, labelIds } = column;
    for (; line < fed.length; line++) {
      const value = doubles[line] as number;
      if (Number.isNaN(value)) continue;
      const series = found[labelIds[line] as number];
      if (!series) break;
      series.value = this.#adds ? addDoubles(series.value as number, value) : value;
      if (this.width > 0) countInBucket(series.counts, this.#bounds, value);
      fed[line] = 1;
    }
    return line;
  }

  /** Takes in saved totals. Under a lowered `max_series`, several may land in `overflow`. */
  merge(key: SeriesKey, { value, counts, seenAt }: Omit<Series, 'id'>): void {
    const series = this.#touch(key, seenAt);
    series.value = this.#adds ? addAmounts(series.value, value) : value;
    counts.forEach((count, bucket) => (series.counts[bucket] = (series.counts[bucket] ?? 0) + count));
  }

  /** Holds a gauge's value back until `commit`. */
  stage(key: string, value: Amount): void {
    if (this.#staged.has(key)) this.#staged.set(key, value);
    else
      this.#staged.set(
        this.#staged.size < this.#max || this.#declared.has(key) ? this.#own(key) : null,
        value,
      );
  }

  /** Replaces every value with those staged. */
  commit(now: number): void {
    const staged = this.#staged;
    this.#staged = new Map();
    for (const key of this.live.keys()) if (!staged.has(key)) this.#retire(key);
    this.declare(now);
    for (const [key, value] of staged) this.record(key, value, now);
    this.trimRetired();
  }

  clear(): void {
    this.#staged.clear();
    for (const key of this.live.keys()) this.#retire(key);
    this.trimRetired();
  }

  expire(now: number): void {
    const { expireMs } = this.spec;
    if (expireMs === undefined || now < this.#nextExpiry) return;
    let oldest = now;
    for (const [key, { seenAt }] of this.live) {
      if (this.#declared.has(key)) continue;
      if (now - seenAt >= expireMs) this.#retire(key);
      else oldest = Math.min(oldest, seenAt);
    }
    this.trimRetired();
    // Many series that expire one by one must not each cost a sweep.
    this.#nextExpiry = Math.max(oldest + expireMs, now + expireMs / 100);
  }

  trimRetired(): void {
    for (const key of this.retired.keys()) {
      if (this.retired.size <= this.#max + 1) return;
      this.retired.delete(key);
    }
  }

  /** The series that this key counts under, marked as seen. */
  #touch(key: SeriesKey, now: number): Series {
    const series = this.live.get(key) ?? this.#admit(key, now);
    series.seenAt = now;
    return series;
  }

  #admit(key: SeriesKey, now: number): Series {
    const full = this.live.size - Number(this.live.has(null)) >= this.#max;
    const hasId = this.ids.next < MAX_ID || this.labelCount === 0 || this.#knownId(key) !== undefined;
    const admitted = key === null || full || !hasId ? null : this.#own(key);
    return this.live.get(admitted) ?? this.#create(admitted, now);
  }

  #own(key: string): string {
    return keyOf(valuesOf(key, this.labelCount));
  }

  #create(key: SeriesKey, now: number): Series {
    const id = this.#knownId(key) ?? this.ids.next;
    if (id === this.ids.next) this.ids.next += this.width || 1;
    this.retired.delete(key);
    const counts = new Array<number>(this.width).fill(0);
    const series = { id, value: this.spec.integer ? 0n : 0, counts, seenAt: now };
    this.live.set(key, series);
    return series;
  }

  #knownId(key: SeriesKey): number | undefined {
    for (const { shape, live, retired } of [this, ...this.ids.sets]) {
      const id = shape === this.shape ? (live.get(key)?.id ?? retired.get(key)) : undefined;
      if (id !== undefined) return id;
    }
    return undefined;
  }

  #retire(key: SeriesKey): void {
    const series = this.live.get(key);
    if (series) this.retired.set(key, series.id);
    this.live.delete(key);
  }
}

function countInBucket(counts: number[], bounds: readonly number[], value: Amount): void {
  let bucket = 0;
  while (bucket < bounds.length && value > (bounds[bucket] as number)) bucket++;
  counts[bucket] = (counts[bucket] as number) + 1;
}
