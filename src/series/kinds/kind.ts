import type { Semantics } from '../../model/metric.js';
import type { Amount, AmountType } from '../amount.js';
import type { MetricSpec, SpecProblem } from '../metric-spec.js';

/** A total as JSON, in a state file or on its way from a worker. */
export interface SavedTotal {
  /** Text, as JSON cannot hold a 64-bit integer. */
  readonly value: string;
  readonly counts?: number[];
}

/** What the rows of one series come to: those of one delta, or all so far. */
export interface Total {
  /** About how many bytes `save` gives, if that grows with its rows. */
  readonly weight?: number;
  add(value: Amount): void;
  /** Takes in the total of later rows. `now` is in milliseconds since the epoch. */
  merge(later: this, now: number): void;
  save(): SavedTotal;
}

/** One PCP metric. Most kinds publish one, and a histogram three. */
export interface Part<Kept extends Total = Total> {
  /** Follows the metric's name. */
  readonly suffix?: string;
  /** Follows its help, in brackets. */
  readonly note?: string;
  readonly type: AmountType;
  readonly semantics: Semantics;
  readonly units: string;
  /** Whether a series has an instance for each of the kind's `slots`, rather than one. */
  readonly slotted?: boolean;
  /** A value for each of the series' instances, or none at all. */
  read(total: Kept, now: number): readonly Amount[];
}

/** A further label that divides each series, such as a histogram's `le`. */
export interface Slots {
  /** The key that sets them. It is saved in the name of their instance domain. */
  readonly key: string;
  readonly label: string;
  readonly values: readonly string[];
  /** Saved instance ids hold while this is unchanged. */
  readonly shape: unknown;
}

/** All that depends on a metric's `type`, for one metric. */
export interface Kind<Kept extends Total = Total> {
  /** What a row gives it: 1, or the number or any text in the field that `value` names. */
  readonly reads: 'nothing' | 'amount' | 'text';
  /** For a kind that reads text: what it adds for one. */
  readonly amountOf?: (text: string) => number;
  readonly amountType: AmountType;
  /** Its default help. */
  readonly subject: string;
  /** Whether rows add up from zero, rather than each replacing the one before. */
  readonly addsUp: boolean;
  /** Whether it has a value without rows, if it has no labels. One that adds up always does. */
  readonly startsAtZero?: boolean;
  /** Set if it covers only the rows of the last so long. Its values are then never saved. */
  readonly windowMs?: number;
  /** Whether its value says how things stand, and so goes stale with the run that printed it. */
  readonly isState: boolean;
  /** Whether rows past `max_series` count under `overflow`. Otherwise they are skipped. */
  readonly overflows: boolean;
  /** The limit on `max_series`, if its series are large. */
  readonly mostSeries?: number;
  readonly slots?: Slots;
  readonly parts: readonly Part<Kept>[];
  /** What is wrong with the keys that only this kind takes. Paths start within the metric. */
  readonly problems?: readonly SpecProblem[];
  empty(): Kept;
  /** Throws words that follow the metric's name if it could not have saved this. */
  load(saved: SavedTotal): Kept;
}

/** The keys that only some kinds take, each with those kinds. */
export type OwnKeys = Partial<Record<keyof MetricSpec, readonly MetricSpec['type'][]>>;
