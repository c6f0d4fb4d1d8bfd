import { joinKey, keyOf, type SeriesKey } from '../model/series-key.js';
import type { Amount, Amounts } from './amount.js';
import { kindOf } from './kinds/index.js';
import type { Kind, Total } from './kinds/kind.js';
import type { MetricSpecs } from './metric-spec.js';

/** About the size of a delta as JSON. It bounds a commit, and the time that the agent spends on one. */
const FULL_WEIGHT = 512 * 1024;
const CHANGE_WEIGHT = 64;
const SLOT_WEIGHT = 2;

export interface LineCounts {
  lines: number;
  /** Lines that fed no metric, abandoned ones aside. */
  unmatched: number;
  /** Values that no series could take, and lines abandoned for their length or a regex's time. */
  skipped: number;
}

export const noLines = (): LineCounts => ({ lines: 0, unmatched: 0, skipped: 0 });

/** What some rows gave one series. */
export class Change {
  rows = 0;
  /** Orders the changes of one metric by their last rows. */
  lastRow = 0;
  /** How many of its total's bytes are already in the delta's size. Negative for a total whose size is fixed. */
  weight: number;
  /** Set when its delta has been taken. Whoever kept it for speed must then ask for another. */
  isSpent = false;

  constructor(
    /** The metric's position in the spec. */
    readonly metric: number,
    readonly key: SeriesKey,
    readonly total: Total,
  ) {
    this.weight = total.weight ?? -1;
  }
}

/** Some rows that feed one series. */
export interface Group {
  readonly change: Change;
  readonly rows: number;
  /** The place of the last in their feed. */
  readonly last: number;
}

/** What many rows give one metric. */
export interface Feed {
  /** In the order of their first rows. Undefined for rows that feed nothing. Several may have the same series. */
  readonly groups: readonly (Group | undefined)[];
  /** For each row. Undefined if each gives 1. */
  readonly values: { readonly amounts: Amounts; readonly groupOf: Int32Array } | undefined;
}

/** What some lines add to a command's totals. Its size follows the series that they touch, not their number. */
export interface Delta {
  readonly counts: LineCounts;
  /** Each metric's are in the order of their first rows, which decides the series that get in under `max_series`. */
  readonly changes: readonly Change[];
  /** What `remember` has stored under each key, or null for a key that went. */
  readonly remembered: ReadonlyMap<string, string | null>;
}

/** A metric that is at `max_series`. Rows for any other series than these go to `overflow`. */
export interface Roster {
  readonly metric: number;
  readonly keys: readonly string[];
  /** When a series may expire and make room, in milliseconds since the epoch. */
  readonly until?: number;
}

/** Adds rows up until their delta is taken. */
export class DeltaBuilder {
  counts = noLines();
  readonly #kinds: readonly Kind[];
  readonly #known: readonly Map<SeriesKey, Change>[];
  readonly #rosters: ({ readonly keys: ReadonlySet<string>; readonly until: number } | undefined)[] = [];
  #changes: Change[] = [];
  #remembered = new Map<string, string | null>();
  #rows = 0;
  #weight = 0;

  constructor(metrics: MetricSpecs) {
    this.#kinds = Object.values(metrics).map(kindOf);
    this.#known = this.#kinds.map(() => new Map());
  }

  /** Whether it should be taken before more is added. */
  get isFull(): boolean {
    return this.#weight >= FULL_WEIGHT;
  }

  /** A change counts only once it is added to, so a deadline may cut this off anywhere. */
  changeFor(metric: number, labelValues: readonly string[]): Change {
    const key = joinKey(labelValues);
    if (this.#rosters[metric]?.keys.has(key) === false) return this.changeAt(metric, null);
    return this.#known[metric]?.get(key) ?? this.changeAt(metric, keyOf(labelValues));
  }

  changeAt(metric: number, key: SeriesKey): Change {
    const known = this.#known[metric] as Map<SeriesKey, Change>;
    const kind = this.#kinds[metric] as Kind;
    let change = known.get(key);
    if (!change) {
      known.set(key, (change = new Change(metric, key, kind.empty())));
      this.#weight += CHANGE_WEIGHT + (key?.length ?? 0) + SLOT_WEIGHT * (kind.slots?.values.length ?? 0);
    }
    return change;
  }

  /** Spares a change for each label value that the store would only turn away. */
  keepTo({ metric, keys, until = Infinity }: Roster): void {
    this.#rosters[metric] = { keys: new Set(keys), until };
  }

  dropRostersBy(now: number): void {
    this.#rosters.forEach((roster, metric) => {
      if (roster && roster.until <= now) this.#rosters[metric] = undefined;
    });
  }

  /** Counts one row. */
  add(change: Change, value: Amount): void {
    if (change.rows++ === 0) this.#changes.push(change);
    change.lastRow = this.#rows++;
    change.total.add(value);
    if (change.weight >= 0) this.#reweigh(change);
  }

  /** Counts so many rows, as `add` would one by one. */
  addFeed({ groups, values }: Feed, rows: number): void {
    if (values) addEach(groups, values.groupOf, values.amounts);
    for (const group of groups) {
      if (!group) continue;
      const { change } = group;
      if (change.rows === 0) this.#changes.push(change);
      change.rows += group.rows;
      change.lastRow = Math.max(change.lastRow, this.#rows + group.last);
      if (!values) change.total.add(group.rows);
      if (change.weight >= 0) this.#reweigh(change);
    }
    this.#rows += rows;
  }

  remember(key: string, stored: string | null): void {
    // The order of the last storing decides which keys go first.
    this.#remembered.delete(key);
    this.#remembered.set(key, stored);
    this.#weight += key.length + (stored?.length ?? 0);
  }

  take(): Delta {
    const delta = { counts: this.counts, changes: this.#changes, remembered: this.#remembered };
    for (const known of this.#known) {
      for (const change of known.values()) change.isSpent = true;
      known.clear();
    }
    this.counts = noLines();
    this.#changes = [];
    this.#remembered = new Map();
    this.#rows = this.#weight = 0;
    return delta;
  }

  #reweigh(change: Change): void {
    const { weight = 0 } = change.total;
    this.#weight += weight - change.weight;
    change.weight = weight;
  }
}

function addEach(groups: Feed['groups'], groupOf: Int32Array, amounts: Amounts): void {
  for (let row = 0; row < groupOf.length; row++)
    groups[groupOf[row] as number]?.change.total.add(amounts[row] as Amount);
}
