export const METRIC_TYPES = [
  'count',
  'sum',
  'counter',
  'gauge',
  'histogram',
  'quantile',
  'distinct',
] as const;
export const AGGREGATES = ['sum', 'min', 'max', 'count'] as const;
export const DEFAULT_MAX_SERIES = 1000;

type TextMap = Readonly<Record<string, string>>;

/** One entry of `metrics`. Keys are spelt as in YAML, except for `maxSeries` and `expireMs`. */
export interface MetricSpec {
  readonly type: (typeof METRIC_TYPES)[number];
  readonly help?: string;
  readonly match?: string;
  /** The field that holds the number. */
  readonly value?: string;
  readonly scale?: number;
  readonly integer?: boolean;
  readonly unit?: string;
  /** Upper bounds, rising. */
  readonly buckets?: readonly number[];
  readonly quantiles?: readonly number[];
  /** In milliseconds. */
  readonly window?: number;
  readonly aggregate?: (typeof AGGREGATES)[number];
  /** Field names, or label name to field name. */
  readonly by?: readonly string[] | TextMap;
  /** Field name to a regex for its whole value. */
  readonly when?: TextMap;
  readonly unless?: TextMap;
  /** Label name to value, for each instance that exists from the start. */
  readonly series?: readonly TextMap[];
  readonly maxSeries?: number;
  readonly expireMs?: number;
  /** Expressions. Here they only tell whether the metric still means what it did. */
  readonly each?: string;
  readonly fields?: TextMap;
  readonly if?: string;
}

export type MetricSpecs = Readonly<Record<string, MetricSpec>>;

export interface SpecProblem {
  /** YAML keys and list positions from the command down, such as `['metrics', 'sent', 'unit']`. */
  readonly path: readonly (string | number)[];
  readonly message: string;
  readonly hint: string;
  /** An error, unless given. */
  readonly severity?: 'warning';
}

/** A metric's `by`, whichever way it was written. */
export function labelFields({ by = [] }: MetricSpec): [label: string, field: string][] {
  return Array.isArray(by) ? by.map((field: string) => [field, field]) : Object.entries(by as TextMap);
}

export function labelNames(spec: MetricSpec): string[] {
  return labelFields(spec).map(([label]) => label);
}

/**
 * Saved totals hold while this text is unchanged. It is on users' disks, so the array must never grow or be
 * reordered: a later key goes in the object, which is left out while it is empty.
 */
export function meaningOf(spec: MetricSpec): string {
  const { type, match, value, scale = 1, integer = false, unit, when = {}, unless = {} } = spec;
  const conditions = [when, unless].map((condition) => Object.entries(condition).sort());
  const first = JSON.stringify([type, match, value, scale, integer, unit, labelFields(spec), conditions]);
  const later = JSON.stringify({
    each: spec.each,
    fields: spec.fields,
    if: spec.if,
    aggregate: spec.aggregate,
  });
  return later === '{}' ? first : first + later;
}
