import { SEMANTICS_CODES } from '../model/metric.js';
import {
  warnOfUnknownMetricOptions,
  type Declaration,
  type Instances,
  type LabelNames,
  type Metric,
  type MetricOptions,
} from './declaration.js';
import { Tracked, type Site } from './site.js';
import { TextCell } from './text-cell.js';

export interface Text {
  /** Keeps the whole characters that fit in 255 bytes, up to any NUL. */
  set(text: string): void;
  get(): string;
}

export interface TextOptions<Given extends Instances, By extends LabelNames> extends MetricOptions<
  Given,
  By
> {
  /** `discrete` suits text that seldom changes, such as a version. */
  readonly semantics?: 'instant' | 'discrete';
}

/** A short string. */
export function text<const Given extends Instances = undefined, const By extends LabelNames = undefined>(
  options: TextOptions<Given, By>,
): Declaration<Metric<Text, Given, By>> {
  warnOfUnknownMetricOptions('text', options, ['semantics']);
  return {
    options,
    parts: [{ type: 'string', semantics: SEMANTICS_CODES[options.semantics ?? 'instant'], units: 0 }],
    bind: (site) => new TextHandle(site),
  };
}

class TextHandle implements Text {
  private readonly cell: Tracked<TextCell>;

  constructor(site: Site) {
    this.cell = new Tracked(site, (memory, slots) => new TextCell(memory, slots[0]));
  }

  set(text: string): void {
    this.cell.get().set(text);
  }

  get(): string {
    return this.cell.ifPresent()?.get() ?? '';
  }
}
