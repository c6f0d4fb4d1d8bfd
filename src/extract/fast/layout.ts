/**
 * A layout is what many lines of a log look like: literal text with values in between. Fitting a line to one finds
 * the values among its bytes, 16 at a time, and makes no string. It is strict: in a line that fits, the plain parser
 * would find its fields in just those places. Any other line is left to that parser.
 *
 * Each layout is compiled to WebAssembly, as straight code with its literals in it.
 */
import { EXACT_DIGITS } from '../fields/numbers.js';
import type { FoundColumn } from './columns.js';
import * as grid from './grid.js';
import { element } from './grid.js';
import { advance, at, distance, giveUpIf, giveUpUnless, isAt, DIGIT, lineStart } from './moves.js';
import { standsAt, start } from './moves.js';
import { double, int, repeatWhile, variable, when, type Code, type Variable } from '../../wasm/code.js';
import type { Compiled } from '../../wasm/machine.js';

export interface Layout {
  /** Moves from the start of a line to its end, and marks each value on the way. */
  readonly code: Code;
  /** The number of the value that holds a field; -1 if the lines lack it, and NaN if no one value holds it. */
  readonly placeOf: (field: string) => number;
}

/** Adds lines to the grid for as long as they fit. It takes the start of the first, and gives the end of the last. */
export type Fit = Compiled;

const startMark = (value: number): Variable => element(grid.marks, undefined, 2 * value);
const endMark = (value: number): Variable => element(grid.marks, undefined, 2 * value + 1);
export const markStart = (value: number): Code => startMark(value).set(at.value);
export const markEnd = (value: number): Code => endMark(value).set(at.value);

const [row, end] = [variable('int'), variable('int')];
const [digits, divisor] = [variable('double'), variable('double')];
let layoutsCompiled = 0;

export function compileLayout({ code, placeOf }: Layout, columns: readonly FoundColumn[]): Fit | undefined {
  if (columns.some(({ field }) => Number.isNaN(placeOf(field)))) return undefined;
  const rowCount = element(grid.rowCount);
  const hasRoom = int.isBelow(rowCount.value, element(grid.rowLimit).value);
  return grid.compile([
    repeatWhile(int.and(hasRoom, int.isBelow(at.value, element(grid.spanEnd).value)), [
      [lineStart.set(at.value), row.set(rowCount.value)],
      [giveUpIf(standsAt('\ufeff')), code, when(standsAt('\r'), advance(1)), giveUpUnless(standsAt('\n'))],
      element(grid.lineEnds, row.value).set(int.add(at.value, int.of(1))),
      element(grid.layouts, row.value).set(int.of(++layoutsCompiled)),
      columns.map(({ index, field, isNumber }) => fillCell(index, placeOf(field), isNumber)),
      rowCount.set(int.add(row.value, int.of(1))),
      at.set(element(grid.lineEnds, row.value).value),
    ]),
    at.value,
  ]);
}

function fillCell(column: number, value: number, isNumber: boolean): Code {
  const cellIn = (array: Int32Array | Float64Array): Variable =>
    element(array, row.value, grid.cellAt(column, 0));
  return [
    start.set(value < 0 ? int.of(grid.NOWHERE) : startMark(value).value),
    end.set(value < 0 ? int.of(grid.NOWHERE) : endMark(value).value),
    [cellIn(grid.starts).set(start.value), cellIn(grid.ends).set(end.value)],
    isNumber ? readDecimal(cellIn(grid.decimals), element(grid.lastOddRows, undefined, column)) : [],
  ];
}

/** From `start` to `end`. One division of two exact numbers rounds correctly. */
function readDecimal(result: Variable, lastOddRow: Variable): Code {
  const tenfold = (number: Code): Code => double.multiply(number, double.of(10));
  const digit = double.fromInt(int.subtract(int.loadByte(at.value), int.of(0x30)));
  const takeDigit = [digits.set(double.add(tenfold(digits.value), digit)), advance(1)];
  const hasDigit = int.and(int.isBelow(at.value, end.value), isAt(DIGIT));
  const hasFraction = int.and(standsAt('.'), int.isBelow(int.add(at.value, int.of(1)), end.value));
  const isPlain = int.and(int.equals(at.value, end.value), int.isBelow(distance, int.of(EXACT_DIGITS + 1)));
  return [
    [at.set(start.value), digits.set(double.of(0)), divisor.set(double.of(1))],
    when(hasDigit, [
      repeatWhile(hasDigit, takeDigit),
      when(hasFraction, [
        advance(1),
        repeatWhile(hasDigit, [takeDigit, divisor.set(tenfold(divisor.value))]),
      ]),
    ]),
    when(
      int.and(isPlain, int.isBelow(start.value, end.value)),
      result.set(double.divide(digits.value, divisor.value)),
      [result.set(double.of(-1)), lastOddRow.set(row.value)],
    ),
  ];
}
