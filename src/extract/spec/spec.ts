import type { MetricSpecs } from '../../series/metric-spec.js';

export const FORMATS = ['json', 'logfmt', 'columns'] as const;

/** How one command's lines become metrics, as plain data. `checkSpec` says whether it makes sense. */
export interface ExtractionSpec {
  readonly format?: (typeof FORMATS)[number];
  readonly columns?: readonly string[];
  readonly header?: string;
  readonly skip?: { readonly rows?: number; readonly tables?: number };
  readonly match?: string;
  readonly time?: { readonly field: string; readonly format: string };
  readonly metrics: MetricSpecs;
}
