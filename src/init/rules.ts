import type { ExtractionSpec } from '../extract/spec/spec.js';
import type { MetricSpec } from '../series/metric-spec.js';

/** Every comment that `init` writes for a metric. None is made from a sample. */
export const NOTES = {
  seconds: 'The sample does not give the unit. This takes it for seconds; if it is not, add scale.',
  milliseconds:
    'The sample does not give the unit. This takes it for milliseconds; if it is not, change scale.',
  shifted:
    'This header does not have one word for each column, so a column goes by the word that has its place in the header.',
  bytes: 'The sample does not give the unit. This takes it for bytes; if it is not, change unit.',
  commas: 'This takes a comma in a number to mark thousands, and not decimals.',
  counter: 'This only rose in the sample, so it is taken for a running total.',
} as const;

export interface MetricDraft extends MetricSpec {
  /** Any text. It is made plain and distinct when the file is written. */
  readonly name: string;
  readonly note?: keyof typeof NOTES;
}

/** What a shape makes of a sample. */
export interface Rules {
  readonly keys: Omit<ExtractionSpec, 'metrics'>;
  readonly metrics: readonly MetricDraft[];
  /** It is the state of something, to be read whole on a schedule, and not a log that grows. */
  readonly isState: boolean;
  /** The fields that were found. */
  readonly fields?: readonly string[];
}
