import { keyOf, type SeriesKey } from '../model/series-key.js';
import type { Change, Roster } from './delta.js';
import { SeriesInstance } from './instance.js';
import { kindOf } from './kinds/index.js';
import type { Kind, SavedTotal, Total } from './kinds/kind.js';
import { DEFAULT_MAX_SERIES, labelNames, type MetricSpec } from './metric-spec.js';

/** Ids are never reused, so they can run out. The room above this is for declared series and `overflow`. */
export const MAX_ID = 2 ** 30;

/** What a command's metrics share, so that ids outlive any one of them and agree among them. */
export interface IdSource {
  next: number;
  sets: readonly SeriesSet[];
}

/** One set of label values of one metric. It serves as its own instance, so that a fetch need not make one. */
export class Series<Kept extends Total | undefined = Total> extends SeriesInstance<SeriesSet> {
  constructor(
    set: SeriesSet,
    key: SeriesKey,
    /** Its slots, if it has any, take this id and those after it. */
    id: number,
    /** Undefined for a series that has gone. */
    public total: Kept,
    public seenAt: number,
  ) {
    super(set, key, id);
  }

  toJSON(): { id: number; by: string[] | null; seenAt?: number } & Partial<SavedTotal> {
    const { id, labelValues: by, total, seenAt } = this;
    const isKept = total && this.set.kind.windowMs === undefined;
    return isKept ? { id, by, ...total.save(), seenAt } : { id, by };
  }
}

/** One metric's series, within `max_series`. */
export class SeriesSet {
  readonly live = new Map<SeriesKey, Series>();
  /** The series that went most recently, which get their ids again if they come back. */
  readonly retired = new Map<SeriesKey, Series<undefined>>();
  /** Once it is set, it collects the series that change, so that only they need be saved. */
  unsaved: Map<SeriesKey, Series<Total | undefined>> | undefined;
  /** Rises whenever a series comes or goes. */
  version = 0;
  /** No series expires before this. */
  nextExpiry: number;
  readonly kind: Kind;
  readonly labels: readonly string[];
  /** Metrics of one shape give a series one id, since pmie and derived metrics pair values by instance. */
  readonly shape: string;
  /** How many ids each series takes. */
  readonly width: number;
  readonly #declared: ReadonlySet<SeriesKey>;
  readonly #max: number;
  #staged = new Map<SeriesKey, Total>();
  /** How many keys found no room since the last roster. */
  #turnedAway = 0;

  constructor(
    readonly name: string,
    readonly spec: MetricSpec,
    private readonly ids: IdSource,
  ) {
    const labels = (this.labels = labelNames(spec));
    const { slots, addsUp, startsAtZero = addsUp } = (this.kind = kindOf(spec));
    // On users' disks, like `meaningOf`.
    this.shape = JSON.stringify([labels, slots?.shape]);
    this.width = slots?.values.length ?? 1;
    this.nextExpiry = spec.expireMs === undefined ? Infinity : -Infinity;
    this.#max = spec.maxSeries ?? DEFAULT_MAX_SERIES;
    const declared: NonNullable<MetricSpec['series']> =
      spec.series ?? (labels.length === 0 && startsAtZero ? [{}] : []);
    this.#declared = new Set(declared.map((series) => keyOf(labels.map((label) => series[label] ?? ''))));
  }

  /** Adds, at zero, the series that exist from the start. */
  declare(now: number): void {
    for (const key of this.#declared) if (!this.live.has(key)) this.#create(key, now);
  }

  /** The series that this key counts under, marked as seen. Undefined if there is no room, and no `overflow`. */
  touch(key: SeriesKey, now: number): Series | undefined {
    const series = this.live.get(key) ?? this.#admit(key, now);
    if (!series) return undefined;
    series.seenAt = now;
    this.unsaved?.set(series.key, series);
    return series;
  }

  /** Returns how many rows no series could take. With `rowTimes`, a series was last seen at its last row's time. */
  apply(changes: readonly Change[], now: number, rowTimes?: readonly number[]): number {
    const seriesFor = ({ key }: Change): Series | undefined => this.touch(key, now);
    return mergeInOrder(changes, seriesFor, (series, { total, lastRow }) => {
      series.total.merge(total, now);
      series.seenAt = rowTimes?.[lastRow] ?? now;
    });
  }

  /** Undefined until the set has turned away more keys than it holds, as only then is the list worth sending. */
  takeRoster(): Omit<Roster, 'metric'> | undefined {
    if (this.#turnedAway <= this.live.size || !this.#isFull) return undefined;
    this.#turnedAway = 0;
    const keys = [...this.live.keys()].filter((key) => key !== null);
    return this.spec.expireMs === undefined ? { keys } : { keys, until: this.nextExpiry };
  }

  /** Holds values back until `replaceWithStaged`. */
  stage(changes: readonly Change[], now: number): number {
    const staged = this.#staged;
    const totalFor = ({ key: own }: Change): Total | undefined => {
      const key = staged.has(own) || staged.size < this.#max || this.#declared.has(own) ? own : null;
      return staged.get(key) ?? staged.set(key, this.kind.empty()).get(key);
    };
    return mergeInOrder(changes, totalFor, (total, change) => total.merge(change.total, now));
  }

  replaceWithStaged(now: number): void {
    const staged = this.#staged;
    this.#staged = new Map();
    for (const series of this.live.values()) if (!staged.has(series.key)) this.#retire(series);
    this.declare(now);
    for (const [key, total] of staged) {
      const series = this.touch(key, now);
      if (series) series.total = total;
    }
    this.trimRetired();
  }

  clear(): void {
    this.#staged.clear();
    for (const series of this.live.values()) this.#retire(series);
    this.trimRetired();
  }

  expire(now: number): void {
    const { expireMs } = this.spec;
    if (expireMs === undefined || now < this.nextExpiry) return;
    let oldest = now;
    for (const series of this.live.values()) {
      if (this.#declared.has(series.key)) continue;
      if (now - series.seenAt >= expireMs) this.#retire(series);
      else oldest = Math.min(oldest, series.seenAt);
    }
    this.trimRetired();
    // Many series that expire one by one must not each cost a sweep.
    this.nextExpiry = Math.max(oldest + expireMs, now + expireMs / 100);
  }

  /** Takes a saved id, unless a metric of this shape has since given the key another. */
  reserve(key: SeriesKey, id: number): void {
    this.retired.set(key, new Series(this, key, this.#knownId(key) ?? id, undefined, 0));
  }

  trimRetired(): void {
    for (const key of this.retired.keys()) {
      if (this.retired.size <= this.#max + 1) return;
      this.retired.delete(key);
    }
  }

  get #isFull(): boolean {
    return this.live.size - Number(this.live.has(null)) >= this.#max;
  }

  #admit(key: SeriesKey, now: number): Series | undefined {
    const hasId = this.ids.next < MAX_ID || this.labels.length === 0 || this.#knownId(key) !== undefined;
    if (key !== null && !this.#isFull && hasId) return this.#create(key, now);
    if (key !== null) this.#turnedAway++;
    return this.kind.overflows ? (this.live.get(null) ?? this.#create(null, now)) : undefined;
  }

  #create(key: SeriesKey, now: number): Series {
    const id = this.#knownId(key) ?? this.ids.next;
    if (id === this.ids.next) this.ids.next += this.width;
    const series = new Series(this, key, id, this.kind.empty(), now);
    this.retired.delete(key);
    this.live.set(key, series);
    this.version++;
    this.unsaved?.set(key, series);
    return series;
  }

  #knownId(key: SeriesKey): number | undefined {
    for (const { shape, live, retired } of this.ids.sets) {
      const series = shape === this.shape ? (live.get(key) ?? retired.get(key)) : undefined;
      if (series) return series.id;
    }
    return undefined;
  }

  #retire({ key, id }: Series): void {
    const gone = new Series(this, key, id, undefined, 0);
    this.live.delete(key);
    this.version++;
    this.retired.set(key, gone);
    this.unsaved?.set(key, gone);
  }
}

/**
 * First rows decide which series get in, and last rows which value is the latest of those that share `overflow`.
 * Returns the rows of the changes that have no target.
 */
function mergeInOrder<Target>(
  changes: readonly Change[],
  targetFor: (change: Change) => Target | undefined,
  merge: (target: Target, change: Change) => void,
): number {
  const pairs = changes.map((change) => ({ change, target: targetFor(change) }));
  let skipped = 0;
  for (const { change, target } of pairs.sort((a, b) => a.change.lastRow - b.change.lastRow)) {
    if (target) merge(target, change);
    else skipped += change.rows;
  }
  return skipped;
}
