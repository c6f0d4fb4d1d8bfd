// The fields that a command's rules use, each as a column of the grid.
import { FIELD_NAME, type Expressions } from '../rows/expression.js';
import type { Scalar } from '../rows/memory.js';
import { scalarOf } from '../rows/steps.js';
import type { ExtractionSpec } from '../spec/spec.js';
import {
  NOWHERE,
  isPlainSpan,
  passingTextOf,
  cellAt,
  decimals,
  firstRows,
  lastOddRows,
  lines,
  rowGroups,
  starts,
  textOf,
} from './grid.js';
import { groupingBy, type Grouping } from './grouping.js';

/** What a plain parser might not leave as it is: escapes, padding, and what is not ASCII. */
const NOT_VERBATIM = /["\\\x7f-\xff]|^ | $/;
const QUOTE = 0x22;
const LONGEST_COMPUTED = 1024;

/** In place of a value, when only the reader can say what it is. */
export const ODD = null;

/** Undefined for a template or a regex, whose fields are just parts of the line. */
type Format = ExtractionSpec['format'];

export type Column = FoundColumn | ComputedColumn;

/** A field that layouts find among a line's bytes. */
export class FoundColumn {
  readonly isComputed = false;
  /** Whether its `decimals` are wanted. */
  isNumber = false;

  constructor(
    readonly index: number,
    readonly field: string,
    private readonly format: Format,
  ) {}

  valueAt(row: number): string | undefined | typeof ODD {
    const start = starts[cellAt(this.index, row)] as number;
    if (start === NOWHERE) return undefined;
    const text = passingTextOf(cellAt(this.index, row));
    if (this.format === undefined && isPlainSpan()) return text;
    // JSON's 1.0 and 1e3 are respelt on their way to text.
    const isScalar = this.format === 'json' && lines[start - 1] !== QUOTE;
    return (isScalar ? String(Number(text)) === text : !NOT_VERBATIM.test(text)) ? text : ODD;
  }

  /** Among the rows of one layout, it is the same only for those with the same value. It has no newline. */
  keyAt(row: number): string {
    return textOf(cellAt(this.index, row));
  }
}

/** A list of values in which none comes twice. */
class Distinct {
  readonly list: (Scalar | undefined)[] = [];
  readonly #places = new Map<Scalar | undefined, number>();
  /** The place of the last text of each length. Comparing with that costs half of what hashing a new text does. */
  readonly #guesses = new Int32Array(64);

  placeOf(value: Scalar | undefined): number {
    const slot = typeof value === 'string' ? value.length % this.#guesses.length : 0;
    const guess = this.#guesses[slot] as number;
    if (guess < this.list.length && this.list[guess] === value) return guess;
    let place = this.#places.get(value);
    if (place === undefined) this.#places.set(value, (place = this.list.push(value) - 1));
    return (this.#guesses[slot] = place);
  }
}

/** What an expression gives. It is worked out once for each group of rows that give it the same fields. */
class ComputedColumn {
  readonly isComputed = true;
  isNumber = false;
  /** The different values in the grid. Each cell of `starts` has a place in this list. */
  #values = new Distinct();
  #row = 0;
  readonly #group: Grouping;
  readonly #evaluate: () => unknown;

  constructor(
    readonly index: number,
    source: string,
    inputs: ReadonlyMap<string, Column>,
    expressions: Expressions,
  ) {
    this.#group = groupingBy([...inputs.values()]);
    const field = (name: string, input = inputs.get(name) as Column): { value: () => unknown } => ({
      value: () => {
        const value = input.valueAt(this.#row);
        if (value === ODD) throw new RangeError('only the reader can say');
        return value;
      },
    });
    this.#evaluate = expressions.compileThrowing(source, { field });
  }

  /** Fills the first so many rows, and says how many it did before one needed the reader. */
  compute(rows: number): number {
    const values = (this.#values = new Distinct());
    const placeOfGroup: number[] = [];
    for (let group = 0, groups = this.#group(rows); group < groups; group++) {
      const value = this.#valueFor(firstRows[group] as number);
      if (value === ODD) {
        rows = firstRows[group] as number;
        break;
      }
      placeOfGroup.push(values.placeOf(value));
    }
    const first = cellAt(this.index, 0);
    for (let row = 0; row < rows; row++)
      starts[first + row] = placeOfGroup[rowGroups[row] as number] as number;
    for (let row = 0; this.isNumber && row < rows; row++) {
      const value = this.valueAt(row);
      const isDecimal = typeof value === 'number' && value > 0 && value < Infinity;
      decimals[first + row] = isDecimal ? value : -1;
      if (!isDecimal) lastOddRows[this.index] = row;
    }
    return rows;
  }

  valueAt(row: number): Scalar | undefined {
    return this.#values.list[starts[cellAt(this.index, row)] as number];
  }

  keyAt(row: number): string {
    const value = this.valueAt(row);
    return value === undefined ? '' : JSON.stringify(String(value));
  }

  #valueFor(row: number): Scalar | undefined | typeof ODD {
    this.#row = row;
    try {
      const given = this.#evaluate();
      if (typeof given === 'string') return given.length > LONGEST_COMPUTED ? ODD : given;
      // `Distinct` would take it for 0.
      if (Object.is(given, -0)) return ODD;
      return given && scalarOf(given) === undefined ? ODD : scalarOf(given);
    } catch {
      // The reader will meet the error too, and report it.
      return ODD;
    }
  }
}

export class Columns {
  readonly found: FoundColumn[] = [];
  readonly #computed: ComputedColumn[] = [];
  readonly #byName = new Map<string, Column>();

  constructor(
    private readonly format: Format,
    private readonly expressions: Expressions | undefined,
  ) {}

  get size(): number {
    return this.found.length + this.#computed.length;
  }

  named(field: string): Column {
    if (!this.#byName.has(field)) {
      this.found.push(new FoundColumn(this.size, field, this.format));
      this.#byName.set(field, this.found.at(-1) as FoundColumn);
    }
    return this.#byName.get(field) as Column;
  }

  /** With a `field`, it hides any column of that name from then on. */
  define(source: string, field?: string): Column {
    const names = source.match(FIELD_NAME)?.map((name) => name.slice(1)) ?? [];
    const inputs = new Map(names.map((name) => [name, this.named(name)]));
    const column = new ComputedColumn(this.size, source, inputs, this.expressions as Expressions);
    this.#computed.push(column);
    if (field !== undefined) this.#byName.set(field, column);
    return column;
  }

  /** Runs the expressions on so many rows, and says for how many they gave values before one needed the reader. */
  compute(rows: number): number {
    return this.#computed.reduce((usual, column) => column.compute(usual), rows);
  }

  /** Whether rows pass an `if`. */
  condition(source: string | undefined): Column[] {
    return source === undefined ? [] : [this.define(`!!(${source}\n)`)];
  }
}
