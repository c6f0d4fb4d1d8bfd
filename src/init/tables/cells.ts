// Two ways to cut a table's rows into cells: at every blank, or where the columns line up.
import { columnParser, wordsOf } from '../../extract/formats/table.js';
import { isPlaceholder, rowOf, tableOf, type Column, type Table } from '../columns.js';
import { isNumber } from '../measures.js';
import { columnNames, madeDistinct, plainName } from '../names.js';
import { commonest } from '../sample.js';
import { CLOCK, type Part } from './layout.js';

const MAX_ALIGNED_LENGTH = 400;
const MAX_ALIGNED_WIDTH = 20;

export function splitAtBlanks(rows: readonly string[], names: readonly string[]): Table {
  const parse = columnParser(names);
  return tableOf(rows.map((row) => rowOf(names, parse(row, names))));
}

/** A blank in `3 kB` cuts the number from its unit, and without that it would mislead. */
export function withoutCutSizes({ rows, columns }: Table): Table {
  const isUnit = (column: Column | undefined): boolean => /^[kKMGT]i?B$/.test(column?.values[0] ?? '');
  return { rows, columns: columns.filter((column, at) => !isUnit(column) && !isUnit(columns[at + 1])) };
}

/** The word that stands over several columns, as `reads` does in `---reads--- ---writes---`. */
function groupOver(index: number, banner: string): string {
  const groups = [...banner.matchAll(banner.includes('|') ? /\|[^|]*/g : /-+[^\s-]+-+/g)];
  return groups.findLast((group) => group.index <= index)?.[0].replace(/[\s|-]+/g, '') ?? '';
}

/** One name for each column, though a name may have two words, as `Mounted on` has, or none, as in `free`. */
export function namesIn({ header, above, rows }: Part): string[] {
  const [first = ''] = rows;
  // As in iostat's `avg-cpu:`, which has no column below it.
  const words = [...header.matchAll(/[^\s|]+/g)].filter(
    ({ 0: word, index }) => !word.endsWith(':') || first.slice(0, index + word.length).trim(),
  );
  const width = Math.max(commonest(rows.map((row) => wordsOf(row).length)), wordsOf(first).length);
  const rowNameEnd = /^\s*\S+/.exec(first)?.[0].length ?? Infinity;
  const names = width > words.length && rowNameEnd < (words[0]?.index ?? 0) ? ['name'] : [];
  const hasRepeats = new Set(words.map(([word]) => word)).size < words.length;
  const startOf = (at: number): number => words[at]?.index ?? 0;
  const adjoins = (at: number): boolean => at > 0 && /^\S $/.test(header.slice(startOf(at) - 2, startOf(at)));
  const isBare = (at: number): boolean =>
    rows.every((row) => !row.slice(startOf(at), startOf(at) + (words[at]?.[0].length ?? 0)).trim());
  let spare = words.length - width;
  words.forEach(({ 0: word, index }, at) => {
    // A cell runs through the gap between the two words, or a word with no cell below it leans on its neighbour.
    const isOneCell =
      rows.some((row) => /^\S\S$/.test(row.slice(index - 1, index + 1))) ||
      (isBare(at - 1) && !names.at(-1)?.includes(' ')) ||
      (isBare(at) && !adjoins(at + 1));
    const joins = spare > 0 && adjoins(at) && (isOneCell || (word === 'on' && at === words.length - 1));
    if (joins) spare--;
    // vmstat's `id` is no id.
    const name = CLOCK.test(word) ? 'time' : word === 'id' && names.at(-1) === 'sy' ? 'idle' : word;
    const before = joins ? names.pop() : hasRepeats ? groupOver(index, above) : '';
    names.push(before ? `${before} ${name}` : name);
  });
  // The last column takes the rest of the line, which would spoil a number.
  const isFollowed =
    width > names.length && rows.every((row) => isNumber(wordsOf(row)[names.length - 1] ?? '0'));
  return columnNames(isFollowed ? [...names, 'rest'] : names);
}

/** Where each column starts: after a blank that runs down the whole table, with a name above it. */
function startsOf({ header, rows }: Part): number[] {
  const isFilled = (line: string, at: number): boolean => (line[at] ?? ' ') !== ' ';
  const outline = Array.from(header, (_, at) =>
    isFilled(header, at) || rows.some((row) => isFilled(row, at)) ? 'x' : ' ',
  ).join('');
  return [...outline.matchAll(/x+/g)]
    .filter(({ 0: { length }, index }, at) => {
      const has = (line: string): boolean => line.slice(index, index + length).trim() !== '';
      const isSecondWord = isFilled(header, index - 2) && isFilled(header, index) && !rows.some(has);
      return at === 0 || (has(header) && !isSecondWord);
    })
    .map(({ index }) => index);
}

function cellPattern(cells: readonly string[]): string {
  // In a drawn tree, as from findmnt, a deep row has several blanks after a trunk.
  if (cells.some((cell) => /^(?:[|│] +)*[|│] {2}/.test(cell))) return String.raw`(?:[|│] +)*\S+(?: \S+)*`;
  if (cells.some((cell) => cell.includes(' '))) return String.raw`\S+(?: \S+)*`;
  const isNumbers = cells.every((cell) => /^\d/.test(cell) || isPlaceholder(cell));
  return isNumbers ? String.raw`[-?\d]\S*|unlimited` : String.raw`\S+`;
}

/** For cells that are empty or have blanks in them, which take a regex to read. */
export function splitAligned(part: Part): { table: Table; match: string } | undefined {
  if (part.header.length > MAX_ALIGNED_LENGTH) return undefined;
  const starts = startsOf(part);
  if (starts.length > MAX_ALIGNED_WIDTH) return undefined;
  const cellsIn = (line: string): string[] =>
    starts.map((start, at) => line.slice(start, starts[at + 1]).trim());
  const names = columnNames(cellsIn(part.header).map((name) => name || 'name'));
  const groups = madeDistinct(names.map((name) => plainName(name, 'column')));
  const rows = part.rows.map(cellsIn);
  const patterns = groups.map((group, at) => {
    const cells = rows.map((row) => row[at] ?? '');
    const isLast = at === groups.length - 1;
    const pattern = isLast ? String.raw`(?<${group}>\S.*?) *` : `(?<${group}>${cellPattern(cells)})(?: +|$)`;
    return cells.includes('') ? `(?:${pattern})?` : pattern;
  });
  const { columns } = tableOf(
    rows.map((row) =>
      rowOf(
        names,
        row.map((cell) => cell || undefined),
      ),
    ),
  );
  return {
    table: {
      rows: rows.length,
      columns: columns.map((column) => ({ ...column, field: groups[names.indexOf(column.name)] ?? '' })),
    },
    match: `^ *${patterns.join('')}$`,
  };
}
