import type { Amount } from '../series/amount.js';
import type { DeltaBuilder } from '../series/delta.js';
import { kindOf } from '../series/kinds/index.js';
import { labelFields, type MetricSpec } from '../series/metric-spec.js';
import { scalarAt, textAt, type FieldPlace, type Fields, type Scalars } from './fields/fields.js';
import { amountParser, scalerFor } from './fields/numbers.js';
import { compileCondition, compileMatcher, type Matcher } from './fields/pattern.js';
import { NOTHING } from './formats/format.js';
import { LabelReader } from './labels.js';
import type { CommandRows } from './rows/command-rows.js';
import { withGroups } from './rows/scope.js';
import { compileIf, compileRows, oneRow, type Level, type Rows } from './rows/steps.js';
import type { Slice } from './slice.js';

interface Condition {
  readonly field: FieldPlace;
  readonly regex: RegExp;
  readonly wanted: boolean;
  readonly miss: string;
  readonly lack: string;
}

type Locate = (name: string) => FieldPlace;

const lacks = (name: string): string => `the row has no field "${name}"`;

/** Decides what a row of the command gives one metric. */
export class Rule {
  readonly #regex: Matcher['regex'] | undefined;
  readonly #rows: Rows | undefined;
  /** What `#rows` sees of the metric's own `match`. */
  #groups: Fields = NOTHING;
  readonly #conditions: readonly Condition[];
  readonly #keeps: (() => boolean) | undefined;
  readonly #labels: LabelReader;
  readonly #lacksLabel: readonly string[];
  readonly #value: FieldPlace | undefined;
  readonly #lacksValue: string;
  readonly #parse: (text: string) => Amount | undefined;
  /** Gives what `#parse` would for the number's text. */
  readonly #convert: (value: number) => Amount | undefined;

  constructor(
    name: string,
    spec: MetricSpec,
    private readonly metric: number,
    delta: DeltaBuilder,
    command: CommandRows | Locate,
  ) {
    const matcher = spec.match === undefined ? undefined : compileMatcher(spec.match);
    let locate: Locate;
    if (typeof command === 'function') {
      locate = (name) => {
        const index = matcher?.names.indexOf(name) ?? -1;
        return index >= 0 ? { name, from: 'metric', index } : command(name);
      };
    } else {
      const { expressions, row } = command;
      const miss = (reason: string): void => row.slice.miss(metric, reason);
      const level: Level = { expressions, prefix: `metrics.${name}.`, miss };
      const rows = compileRows(spec, oneRow(withGroups(command.scope, matcher, () => this.#groups)), level);
      const needsGroups = matcher !== undefined;
      this.#rows = needsGroups || (spec.each ?? spec.fields) !== undefined ? rows : undefined;
      this.#keeps = compileIf(spec.if, rows.scope, level);
      locate = (name) => ({ name, from: 'row', index: -1, field: rows.scope.field(name) });
    }
    const conditions = (key: 'when' | 'unless'): Condition[] =>
      Object.entries(spec[key] ?? {}).map(([name, source]) => ({
        field: locate(name),
        regex: compileCondition(source),
        wanted: key === 'when',
        miss: key === 'when' ? `when wants ${name} to be ${source}` : `unless leaves out ${name} ${source}`,
        lack: lacks(name),
      }));
    this.#regex = matcher?.regex;
    this.#conditions = [...conditions('when'), ...conditions('unless')];
    const labels = labelFields(spec).map(([, field]) => field);
    this.#labels = new LabelReader(labels.map(locate), metric, delta);
    this.#lacksLabel = labels.map(lacks);
    this.#value = spec.value === undefined ? undefined : locate(spec.value);
    this.#lacksValue = lacks(spec.value ?? '');
    const { amountOf } = kindOf(spec);
    this.#parse = amountOf ?? amountParser(spec);
    this.#convert =
      amountOf || spec.integer ? (value) => this.#parse(String(value)) : (scalerFor(spec.scale) ?? Number);
  }

  /** Notes in the slice what the row gives, or why it gives nothing. */
  observe(text: string, fields: Scalars, groups: Fields, slice: Slice): void {
    const own = this.#regex !== undefined ? this.#regex.exec(text) : groups;
    if (own === null) slice.miss(this.metric, 'the record does not fit its match');
    else if (this.#rows !== undefined) this.#observeEach(this.#rows, own, slice);
    else this.#observeRow(fields, groups, own, slice);
  }

  #observeEach(rows: Rows, own: Fields, slice: Slice): void {
    this.#groups = own;
    rows.run(() => this.#observeRow(NOTHING, NOTHING, NOTHING, slice));
  }

  #observeRow(fields: Scalars, groups: Fields, own: Fields, slice: Slice): void {
    const { metric } = this;
    const miss = this.#conditions.length > 0 ? this.#unmetCondition(fields, groups, own) : undefined;
    if (miss !== undefined) return slice.miss(metric, miss);
    if (this.#keeps !== undefined && !this.#keeps()) return;
    const change = this.#labels.changeFor(fields, groups, own);
    if (change === undefined)
      return slice.miss(metric, this.#lacksLabel[this.#labels.missingIn(fields, groups, own)] as string);

    if (this.#value === undefined) return slice.observe(change, 1);
    const given = scalarAt(this.#value, fields, groups, own);
    if (given === undefined) return slice.miss(metric, this.#lacksValue);
    const amount = typeof given === 'string' ? this.#parse(given) : this.#convert(given);
    if (amount === undefined) slice.skip(metric, String(given));
    else slice.observe(change, amount);
  }

  #unmetCondition(fields: Scalars, groups: Fields, own: Fields): string | undefined {
    for (const { field, regex, wanted, miss, lack } of this.#conditions) {
      const text = textAt(field, fields, groups, own);
      if ((text !== undefined && regex.test(text)) !== wanted) return text === undefined ? lack : miss;
    }
    return undefined;
  }
}
