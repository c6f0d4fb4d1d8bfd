import type { Amount } from '../series/amount.js';
import type { DeltaBuilder } from '../series/delta.js';
import { kindOf } from '../series/kinds/index.js';
import { labelFields, type MetricSpec } from '../series/metric-spec.js';
import { textAt, type FieldPlace, type Fields } from './fields/fields.js';
import { LabelReader } from './labels.js';
import { amountParser } from './fields/numbers.js';
import { compileMatcher, compileWholeValue } from './fields/pattern.js';
import type { Slice } from './slice.js';

interface Condition {
  readonly field: FieldPlace;
  readonly regex: RegExp;
  readonly wanted: boolean;
  readonly miss: string;
}

const lacks = ({ name }: FieldPlace): string => `the line has no field "${name}"`;

/** Decides what a row gives one metric. */
export class Rule {
  readonly #regex: RegExp | undefined;
  readonly #conditions: readonly Condition[];
  readonly #labels: LabelReader;
  readonly #value: FieldPlace | undefined;
  readonly #parse: (text: string) => Amount | undefined;

  constructor(
    spec: MetricSpec,
    private readonly metric: number,
    delta: DeltaBuilder,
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
    const labels = labelFields(spec).map(([, field]) => locate(field));
    this.#labels = new LabelReader(labels, metric, delta);
    this.#value = spec.value === undefined ? undefined : locate(spec.value);
    this.#parse = kindOf(spec).amountOf ?? amountParser(spec);
  }

  /** Notes in the slice what the row gives, or says why it gives nothing. */
  observe(line: string, fields: Fields, groups: Fields, slice: Slice): string | undefined {
    const own = this.#regex ? this.#regex.exec(line) : groups;
    if (!own) return 'the line does not fit its match';
    const miss = this.#conditions.length > 0 ? this.#unmetCondition(fields, groups, own) : undefined;
    if (miss !== undefined) return miss;
    const change = this.#labels.changeFor(fields, groups, own);
    if (!change) return lacks(this.#labels.missingIn(fields, groups, own) as FieldPlace);

    if (!this.#value) return void slice.observe(change, 1);
    const text = textAt(this.#value, fields, groups, own);
    if (text === undefined) return lacks(this.#value);
    const amount = this.#parse(text);
    if (amount === undefined) slice.skip(this.metric, text);
    else slice.observe(change, amount);
    return undefined;
  }

  #unmetCondition(fields: Fields, groups: Fields, own: Fields): string | undefined {
    for (const { field, regex, wanted, miss } of this.#conditions) {
      const text = textAt(field, fields, groups, own);
      if ((text !== undefined && regex.test(text)) !== wanted)
        return text === undefined ? lacks(field) : miss;
    }
    return undefined;
  }
}
