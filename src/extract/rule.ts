import type { Fields } from './fields.js';
import { amountParser, type Amount } from './numbers.js';
import { compileMatcher, compileWholeValue } from './pattern.js';
import { keyPart } from './series-key.js';
import { labelFields, type MetricSpec } from './spec.js';

/** What one line gives one metric. */
export interface Observation {
  /** The metric's position in the spec. */
  readonly metric: number;
  readonly key: string;
  /** A string is the text of a value that is not a number, and so is skipped. */
  readonly value: Amount | string;
}

/** Where a field's text is found: among the format's fields, or the groups of either `match`. */
export interface FieldPlace {
  readonly name: string;
  readonly from: 'format' | 'command' | 'metric';
  readonly index: number;
}

interface Condition {
  readonly field: FieldPlace;
  readonly regex: RegExp;
  readonly wanted: boolean;
  readonly miss: string;
}

export function textAt(
  place: FieldPlace,
  format: Fields,
  command: Fields,
  metric: Fields,
): string | undefined {
  return (place.from === 'command' ? command : place.from === 'format' ? format : metric)[place.index];
}

const lacks = ({ name }: FieldPlace): string => `the line has no field "${name}"`;

/** Decides what a line gives one metric. */
export class Rule {
  readonly #regex: RegExp | undefined;
  readonly #conditions: readonly Condition[];
  readonly #labels: readonly FieldPlace[];
  readonly #value: FieldPlace | undefined;
  readonly #parse: (text: string) => Amount | undefined;

  constructor(
    readonly metric: number,
    spec: MetricSpec,
    locateInCommand: (name: string) => FieldPlace,
  ) {
    const matcher = spec.match === undefined ? undefined : compileMatcher(spec.match);
    const locate = (name: string): FieldPlace => {
      const index = matcher?.names.indexOf(name) ?? -1;
      return index >= 0 ? { name, from: 'metric', index } : locateInCommand(name);
    };
    const conditions = (key: 'when' | 'unless'): Condition[] =>
      Object.entries(spec[key] ?? {}).map(([name, source]) => ({
        field: locate(name),
        regex: compileWholeValue(source),
        wanted: key === 'when',
        miss: key === 'when' ? `when wants ${name} to be ${source}` : `unless leaves out ${name} ${source}`,
      }));
    this.#regex = matcher?.regex;
    this.#conditions = [...conditions('when'), ...conditions('unless')];
    this.#labels = labelFields(spec).map(([, field]) => locate(field));
    this.#value = spec.value === undefined ? undefined : locate(spec.value);
    this.#parse = amountParser(spec);
  }

  /** A string says why the line gives nothing. */
  observe(line: string, fields: Fields, groups: Fields): Observation | string {
    const own = this.#regex ? this.#regex.exec(line) : groups;
    if (!own) return 'the line does not fit its match';
    for (const { field, regex, wanted, miss } of this.#conditions) {
      const text = textAt(field, fields, groups, own);
      if ((text !== undefined && regex.test(text)) !== wanted)
        return text === undefined ? lacks(field) : miss;
    }

    let key = '';
    let left = this.#labels.length;
    for (const label of this.#labels) {
      const text = textAt(label, fields, groups, own);
      if (text === undefined) return lacks(label);
      key += keyPart(text, --left === 0);
    }

    if (!this.#value) return { metric: this.metric, key, value: 1 };
    const text = textAt(this.#value, fields, groups, own);
    if (text === undefined) return lacks(this.#value);
    return { metric: this.metric, key, value: this.#parse(text) ?? text };
  }
}
