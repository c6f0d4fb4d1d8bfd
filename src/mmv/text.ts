import { SEMANTICS_CODES } from '../model/metric.js';
import type { Declaration, Instances, Metric, MetricOptions } from './declaration.js';
import { TextCell } from './text-cell.js';

export interface Text {
  /** Keeps the whole characters that fit in 255 bytes, up to any NUL. */
  set(text: string): void;
  get(): string;
}

export interface TextOptions<Given extends Instances> extends MetricOptions<Given> {
  /** `discrete` suits text that seldom changes, such as a version. */
  readonly semantics?: 'instant' | 'discrete';
}

/** A short string. */
export function text<const Given extends Instances = undefined>(
  options: TextOptions<Given>,
): Declaration<Metric<Text, Given>> {
  return {
    options,
    parts: [{ type: 'string', semantics: SEMANTICS_CODES[options.semantics ?? 'instant'], units: 0 }],
    bind: ({ memory, slots }) => new TextCell(memory, slots[0]),
  };
}
