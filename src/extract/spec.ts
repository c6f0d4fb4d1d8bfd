export const FORMATS = ['json', 'logfmt', 'columns'] as const;
export const METRIC_TYPES = ['count', 'sum', 'counter', 'gauge', 'histogram'] as const;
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
  /** Field names, or label name to field name. */
  readonly by?: readonly string[] | TextMap;
  /** Field name to a regex for its whole value. */
  readonly when?: TextMap;
  readonly unless?: TextMap;
  /** Label name to value, for each instance that exists from the start. */
  readonly series?: readonly TextMap[];
  readonly maxSeries?: number;
  readonly expireMs?: number;
}

/** How one command's lines become metrics, as plain data. `checkSpec` says whether it makes sense. */
export interface ExtractionSpec {
  readonly format?: (typeof FORMATS)[number];
  readonly columns?: readonly string[];
  readonly header?: string;
  readonly skip?: { readonly rows?: number; readonly tables?: number };
  readonly match?: string;
  readonly time?: { readonly field: string; readonly format: string };
  readonly metrics: Readonly<Record<string, MetricSpec>>;
}

/** A metric's `by`, whichever way it was written. */
export function labelFields({ by = [] }: MetricSpec): [label: string, field: string][] {
  return Array.isArray(by) ? by.map((field: string) => [field, field]) : Object.entries(by as TextMap);
}
