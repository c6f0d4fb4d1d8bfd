// Sorts the grid's rows into groups that have one layout, and the same values in some columns. What a metric makes of
// those values is then looked up once for a group, and not for each line.
import * as grid from './grid.js';
import { element } from './grid.js';
import { argument, int, repeatWhile, variable, when, type Code, type Variable } from '../../wasm/code.js';
import type { Compiled } from '../../wasm/machine.js';

/** Takes how many rows to sort, and gives how many groups they make, which are in the order of their first rows. */
export type Grouping = Compiled;

/** A column. In a computed one, rows with the same value have the same number in `starts`. */
interface Key {
  readonly index: number;
  readonly isComputed: boolean;
}

const [row, groups, group, first] = [variable('int'), variable('int'), variable('int'), variable('int')];
const [hash, differs, done, length] = [variable('int'), variable('int'), variable('int'), variable('int')];
const MIXER = 0x9e3779b1;

const increase = (count: Variable, by = 1): Code => count.set(int.add(count.value, int.of(by)));
const layoutOf = (of: Variable): Code => element(grid.layouts, of.value).value;
const startOf = (column: number, of: Variable): Code =>
  element(grid.starts, of.value, grid.cellAt(column, 0)).value;
const lengthOf = (column: number, of: Variable): Code =>
  int.subtract(element(grid.ends, of.value, grid.cellAt(column, 0)).value, startOf(column, of));

/** Goes through the row's value four bytes at a time. `visit` can read the same part of any row's. */
function eachWord(column: number, visit: (wordOf: (of: Variable) => Code) => Code): Code {
  const left = int.subtract(length.value, done.value);
  const spareBits = int.choose(int.multiply(left, int.of(-8)), int.of(0), int.isBelow(left, int.of(4)));
  const wordOf = (of: Variable): Code =>
    int.shiftLeft(int.load(int.add(startOf(column, of), done.value)), spareBits);
  return [
    [length.set(lengthOf(column, row)), done.set(int.of(0))],
    repeatWhile(int.isBelow(done.value, length.value), [visit(wordOf), increase(done, 4)]),
  ];
}

/** Calls `visit` for each part of a row that must be the same throughout its group. */
function eachPart(columns: readonly Key[], visit: (partOf: (of: Variable) => Code) => Code): Code {
  const parts = columns.map(({ index, isComputed }) =>
    isComputed
      ? visit((of) => startOf(index, of))
      : [visit((of) => lengthOf(index, of)), eachWord(index, visit)],
  );
  return [visit(layoutOf), parts];
}

/** It is compiled on first use. */
export function groupingBy(columns: readonly Key[]): Grouping {
  let compiled: Grouping | undefined;
  return (rows) => (compiled ??= compileGrouping(columns))(rows);
}

function compileGrouping(columns: readonly Key[]): Grouping {
  const mix = (partOf: (of: Variable) => Code): Code =>
    hash.set(int.multiply(int.xor(hash.value, partOf(row)), int.of(MIXER)));
  const compare = (partOf: (of: Variable) => Code): Code =>
    differs.set(int.or(differs.value, int.xor(partOf(row), partOf(first))));
  const slot = element(grid.groupSlots, int.shiftRight(hash.value, int.of(32 - Math.log2(grid.GROUP_SLOTS))));
  const [firstRow, lastRow] = [element(grid.firstRows, group.value), element(grid.lastRows, group.value)];
  const size = element(grid.groupSizes, group.value);
  return grid.compile([
    repeatWhile(int.isBelow(row.value, argument.value), [
      [hash.set(int.of(0)), eachPart(columns, mix)],
      // The slot may name a group of an earlier grid, or one whose hash is merely the same.
      [group.set(slot.value), differs.set(int.not(int.isBelow(group.value, groups.value)))],
      when(int.not(differs.value), [first.set(firstRow.value), eachPart(columns, compare)]),
      when(differs.value, [
        [group.set(groups.value), increase(groups)],
        [slot.set(group.value), firstRow.set(row.value), size.set(int.of(0))],
      ]),
      [
        lastRow.set(row.value),
        increase(size),
        element(grid.rowGroups, row.value).set(group.value),
        increase(row),
      ],
    ]),
    groups.value,
  ]);
}
