// `each`, `fields`, `remember` and `if`, compiled into plain functions that work on the reader's one `Row`.
import type { Field } from '../fields/fields.js';
import { isRounded } from '../formats/json.js';
import type { Remember, RowKeys } from '../spec/spec.js';
import type { Expressions } from './expression.js';
import { MAX_ENTRY_LENGTH, type Scalar } from './memory.js';
import { withElement, withField, type Element, type Scope } from './scope.js';

const MAX_ROWS = 100_000;

/** The whole record is abandoned for it, as a part of its rows would give wrong totals. */
export class TooManyRows extends Error {
  constructor() {
    super(`it has over ${MAX_ROWS.toLocaleString('en')} rows`);
  }
}

/** The command, or one of its metrics. */
export interface Level {
  readonly expressions: Expressions;
  /** What comes before a key's name in a message. */
  readonly prefix: string;
  readonly miss: (reason: string) => void;
}

/** Makes rows, and calls `then` for each. `scope` has the fields that they then have. */
export interface Rows {
  readonly scope: Scope;
  readonly run: (then: () => void) => void;
}

/** Work for each row that is done as soon as the fields that it needs are there. */
export interface Step {
  readonly needs: readonly string[];
  readonly compile: (scope: Scope) => { readonly scope: Scope; readonly run: () => void };
}

export const oneRow = (scope: Scope): Rows => ({ scope, run: (then) => then() });

/** `each`, then `fields` with `steps` among them. */
export function compileRows(keys: RowKeys, before: Rows, level: Level, steps: readonly Step[] = []): Rows {
  const rows = keys.each === undefined ? before : eachRows(keys.each, before, level);
  const fields = Object.entries(keys.fields ?? {});
  const stepsAfter = (position: number): Step[] =>
    steps.filter(({ needs }) => fields.findLastIndex(([name]) => needs.includes(name)) === position);
  const computed = fields.flatMap(([name, source], at) => [
    fieldStep(name, source, level),
    ...stepsAfter(at),
  ]);
  let { scope } = rows;
  const runs = [...stepsAfter(-1), ...computed].map(({ compile }) => {
    const step = compile(scope);
    scope = step.scope;
    return step.run;
  });
  if (runs.length === 0) return rows;
  return {
    scope,
    run: (then) =>
      rows.run(() => {
        for (const run of runs) run();
        then();
      }),
  };
}

/** Says whether a row passes `if`, and notes the miss otherwise. */
export function compileIf(
  source: string | undefined,
  scope: Scope,
  level: Level,
): (() => boolean) | undefined {
  if (source === undefined) return undefined;
  const evaluate = level.expressions.compile(source, scope, `${level.prefix}if`);
  const reason = `if wants ${source.trim()}`;
  return () => {
    if (evaluate()) return true;
    level.miss(reason);
    return false;
  };
}

function eachRows(source: string, before: Rows, level: Level): Rows {
  const where = `${level.prefix}each`;
  const evaluate = level.expressions.compile(source, before.scope, where);
  const list = (): object | undefined => {
    const value = evaluate();
    if (value === undefined || value === null) return undefined;
    const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (type === 'Array' || type === 'Object') return value;
    return level.expressions.fail(where, `it gave a ${type}, not an array or an object`);
  };
  return rowsOf(list, before, level, 'each gave no rows');
}

/** A row for each element of what `list` gives for each row before. */
export function rowsOf(list: () => object | undefined, before: Rows, level: Level, whyNone: string): Rows {
  const { row } = level.expressions;
  const element: Element = { list: undefined, key: undefined, item: undefined };
  let counted = { record: 0, rows: 0 };
  return {
    scope: withElement(before.scope, element, row),
    run: (then) =>
      before.run(() => {
        const items = (list() ?? []) as Record<string | number, unknown>;
        const keys = Array.isArray(items) ? undefined : Object.keys(items);
        const length = keys?.length ?? (items.length as number);
        if (length === 0) level.miss(whyNone);
        if (counted.record !== row.serial) counted = { record: row.serial, rows: 0 };
        if ((counted.rows += length) > MAX_ROWS) throw new TooManyRows();
        element.list = items;
        for (let at = 0; at < length; at++) {
          row.made++;
          element.key = keys?.[at] ?? at;
          element.item = items[element.key];
          then();
        }
        element.list = element.item = undefined;
      }),
  };
}

/** A field whose value is set for each row. */
class Variable {
  value: Scalar | undefined;
  readonly field: Field = {
    value: () => this.value,
    text: () => (this.value === undefined ? undefined : String(this.value)),
  };
}

export function scalarOf(value: unknown): Scalar | undefined {
  if (typeof value === 'number') return Number.isNaN(value) ? undefined : value;
  return typeof value === 'string' || typeof value === 'boolean' || typeof value === 'bigint'
    ? value
    : undefined;
}

function fieldStep(name: string, source: string, { expressions, prefix }: Level): Step {
  const where = `${prefix}fields.${name}`;
  return {
    needs: [],
    compile(scope) {
      const evaluate = expressions.compile(source, scope, where);
      const cell = new Variable();
      const run = (): void => {
        const value = evaluate();
        cell.value = scalarOf(value);
        if (value && cell.value === undefined) {
          expressions.fail(where, 'it gave an array, an object or a function, which a field cannot hold');
        }
      };
      return { scope: withField(scope, name, cell.field), run };
    },
  };
}

export function rememberSteps({ key, fields }: Remember, expressions: Expressions): Step[] {
  const { row } = expressions;
  const tooLong = `a key and its fields have over ${MAX_ENTRY_LENGTH} characters, so they were not stored`;
  return fields.map((name) => ({
    needs: key === undefined ? [name] : [key, name],
    compile(scope) {
      const [own, keyText] = [scope.field(name), key === undefined ? () => '' : scope.field(key).text];
      const cell = new Variable();
      const run = (): void => {
        const [given, under, { memory }] = [own.value(), keyText(), row.origin];
        // JSON holds no infinity, and the text of a large integer may have more digits than its double.
        const isInexact = isRounded(given) && (!Number.isFinite(given) || own.text() !== String(given));
        const value = isInexact ? own.text() : scalarOf(given);
        cell.value = value;
        if (under === undefined || !memory) return;
        if (value === undefined) cell.value = memory.recall(under, name, row.now);
        else if (!memory.store(row.slice.records, under, name, value, row.now))
          expressions.fail('remember', tooLong);
      };
      return { scope: withField(scope, name, cell.field), run };
    },
  }));
}
