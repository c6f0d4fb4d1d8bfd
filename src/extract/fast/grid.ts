// The memory that the compiled code shares with ours. It holds one span, and a grid of what was found there: a row for
// each line that fitted a layout, and a column for each field in use. Every shortcut uses the same one in its turn.
import { MAX_LINE_BYTES, NEWLINE } from '../../lines/splitter.js';
import { SPAN_BYTES, type Span } from '../records/backlog.js';
import { rawTextOf } from '../records/text.js';
import { double, int, type Code, type Variable } from '../../wasm/code.js';
import { PAGE_BYTES, openMachine, type Compiled, type Machine } from '../../wasm/machine.js';

export const MOST_ROWS = 1500;
export const MOST_COLUMNS = 64;
export const MOST_VALUES = 256;
/** Of a layout's literals together. */
export const MOST_LITERAL_LENGTH = 4096;
export const GROUP_SLOTS = 4096;
const MOST_SPAN_BYTES = SPAN_BYTES + MAX_LINE_BYTES;
const PAGES = 36;

const machine = openMachine(PAGES);
const buffer = machine?.buffer ?? new ArrayBuffer(PAGES * PAGE_BYTES);
// A literal is compared whole, so that may look past the last line.
let used = MOST_SPAN_BYTES + 4 * MOST_LITERAL_LENGTH;
const allot = (bytes: number): number => (used += bytes) - bytes;
const ints = (length: number): Int32Array => new Int32Array(buffer, allot(4 * length), length);

/** The loaded span. */
export const lines = Buffer.from(buffer);

/** Where a cell is in `starts`, `ends` and `decimals`. */
export const cellAt = (column: number, row: number): number => column * MOST_ROWS + row;
/** Each value as a number, if it is a few digits and perhaps a point, or else -1. */
export const decimals = new Float64Array(
  buffer,
  allot(8 * MOST_COLUMNS * MOST_ROWS),
  MOST_COLUMNS * MOST_ROWS,
);
/** For each column: the last row whose decimal is -1, or else -1. */
export const lastOddRows = ints(MOST_COLUMNS);
/** Where a field starts and ends that its layout lacks. */
export const NOWHERE = MOST_SPAN_BYTES + 1;
export const starts = ints(MOST_COLUMNS * MOST_ROWS);
export const ends = ints(MOST_COLUMNS * MOST_ROWS);

/** For each row: where its line ends, and the number of its layout. */
export const lineEnds = ints(MOST_ROWS);
export const layouts = ints(MOST_ROWS);
/** How many rows there are, how many there may be, and where the span's last whole line ends. */
export const [rowCount, rowLimit, spanEnd] = [ints(1), ints(1), ints(1)];
/** Where each value of the line at hand starts, and then where it ends. */
export const marks = ints(2 * MOST_VALUES);

/** For each row, its group. */
export const rowGroups = ints(MOST_ROWS);
/** For each group: its first row, its last, and how many it has. */
export const [firstRows, lastRows, groupSizes] = [ints(MOST_ROWS), ints(MOST_ROWS), ints(MOST_ROWS)];
/** Groups by a hash of their values. */
export const groupSlots = ints(GROUP_SLOTS);

/** An element of one of these arrays, as compiled code sees it. Its index is `fixed` plus `index`. */
export function element(array: Int32Array | Float64Array, index = int.of(0), fixed = 0): Variable {
  const [type, size] = [array instanceof Int32Array ? int : double, array.BYTES_PER_ELEMENT];
  const [base, offset] = [int.multiply(index, int.of(size)), array.byteOffset + size * fixed];
  return { value: type.load(base, offset), set: (value) => type.store(base, offset, value) };
}

let loaded: Span | undefined;
/** Some of its lines. */
let passing: { readonly start: number; readonly text: string } | undefined;

/** Empties the grid, which is then to take at most so many lines of this span. */
export function startGrid(span: Span, mostRows: number): void {
  rowCount[0] = 0;
  lastOddRows.fill(-1);
  rowLimit[0] = Math.min(mostRows, MOST_ROWS);
  if (span === loaded) return;
  // A deadline may strike here.
  loaded = passing = undefined;
  spanEnd[0] = span.bytes.length > MOST_SPAN_BYTES ? 0 : span.bytes.lastIndexOf(NEWLINE) + 1;
  span.bytes.copy(lines, 0, 0, spanEnd[0]);
  loaded = span;
}

/** A cell's bytes, one to a character. */
export function textOf(cell: number): string {
  const start = starts[cell] as number;
  const end = ends[cell] as number;
  if (end - start > 12) return lines.toString('latin1', start, end);
  // For a short text, this costs less than a call into Node.
  let text = '';
  for (let at = start; at < end; at++) text += String.fromCharCode(lines[at] as number);
  return text;
}

/** The same, and quicker where most rows are read. It keeps the text of many lines alive, so let it go soon. */
export function passingTextOf(cell: number): string {
  const start = starts[cell] as number;
  const end = ends[cell] as number;
  if (!passing || start < passing.start || end > passing.start + passing.text.length)
    passing = { start, text: rawTextOf(loaded as Span, start) };
  return passing.text.slice(start - passing.start, end - passing.start);
}

export function isPlainSpan(): boolean {
  return loaded?.isPlain ?? false;
}

/** If not, the reader takes every line. */
export const canCompile = machine !== undefined;

export function compile(body: Code): Compiled {
  return (machine as Machine).compile(body);
}
