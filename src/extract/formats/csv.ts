import type { Fields } from '../fields/fields.js';
import { compilePattern } from '../fields/pattern.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { IS_BLANK, NO_HEADER, headerStep, skipRow, type TableWalker } from './table.js';

const BAD_QUOTE = 'a quote in it is never closed, or text follows a closing quote';
const TOO_WIDE = 'it has more cells than the header has names';
const NUMBER = /^[+-]?[\d.]+$/;

export const separatorOf = ({ separator = ',' }: ExtractionSpec): string => separator;

/** Just past any padding. */
function skipPadding(text: string, at: number, separator: string): number {
  while ((text[at] === ' ' || text[at] === '\t') && text[at] !== separator) at++;
  return at;
}

/** The position of the quote that closes a cell whose text starts at `at`, or -1. */
function closingQuote(text: string, at: number): number {
  while ((at = text.indexOf('"', at)) >= 0 && text[at + 1] === '"') at += 2;
  return at;
}

/** Whether a line ends inside a quoted cell, so that the next line belongs to its row. */
export function endsInQuotes(line: string, startsInQuotes: boolean, separator: string): boolean {
  if (!line.includes('"')) return startsInQuotes;
  for (let at = 0, quoted = startsInQuotes; ; quoted = false) {
    if (!quoted) {
      at = skipPadding(line, at, separator);
      // As in `3.5" disk`, a quote that does not begin its cell is only text.
      if ((quoted = line[at] === '"')) at++;
    }
    if (quoted && (at = closingQuote(line, at)) < 0) return true;
    if ((at = line.indexOf(separator, at)) < 0) return false;
    at += separator.length;
  }
}

/** A row's cells, without padding or quotes. Undefined if its quotes are wrong. */
export function splitCells(row: string, separator: string): string[] | undefined {
  const cells: string[] = [];
  for (let at = 0, end; ; at = end + separator.length) {
    at = skipPadding(row, at, separator);
    if (row[at] === '"') {
      const closing = closingQuote(row, at + 1);
      end = skipPadding(row, closing + 1, separator);
      if (closing < 0 || (end < row.length && !row.startsWith(separator, end))) return undefined;
      cells.push(row.slice(at + 1, closing).replaceAll('""', '"'));
    } else {
      if ((end = row.indexOf(separator, at)) < 0) end = row.length;
      cells.push(row.slice(at, end).trimEnd());
    }
    if (end === row.length) return cells;
  }
}

/** Finds the header row. Unlike a table of `columns`, a CSV file goes on past a blank line. */
export function csvWalker(spec: ExtractionSpec): TableWalker {
  const separator = separatorOf(spec);
  const header = spec.header === undefined ? undefined : compilePattern(spec.header);
  const content = new RegExp(`[^\\s"\\u{${separator.codePointAt(0)?.toString(16)}}]`, 'u');
  const cellsOf = (row: string): string[] => splitCells(row, separator) ?? [];
  /** A file may have been joined from several, each with its header, and columns may have changed between them. */
  const laterHeader = (row: string, names: readonly string[]): readonly string[] | undefined => {
    const isInRow = (name: string, at: number): boolean => at > 0 && name !== '' && row.includes(name);
    if (!row.includes(names[0] as string) || (names[1] && !names.some(isInRow))) return undefined;
    const cells = cellsOf(row);
    if (spec.columns) return names.every((name, at) => name === cells[at]) ? names : undefined;
    return cells[0] === names[0] && sharesNames(cells, names) ? cells : undefined;
  };
  return (row, table) => {
    const { columns, inherited } = table;
    if (!content.test(row)) return { table, reason: IS_BLANK };
    if (header?.test(row)) return headerStep(row, spec.columns ?? cellsOf(row), table);
    if (columns?.length) {
      const names = laterHeader(row, columns);
      return names ? headerStep(row, names, table) : skipRow(table);
    }
    const cells = cellsOf(row);
    if (inherited?.length && (header ? cells.length >= inherited.length : !isNewHeader(cells, inherited))) {
      return { table: { columns: inherited, rowsToSkip: 0, tablesToSkip: 0 } };
    }
    return header ? { table, reason: NO_HEADER } : headerStep(row, cells, table);
  };
}

/** Whether the cells hold every name, or several of them and nothing else. */
function sharesNames(cells: readonly string[], names: readonly string[]): boolean {
  const [found, known] = [new Set(cells.filter(Boolean)), new Set(names.filter(Boolean))];
  const shared = [...found].filter((cell) => known.has(cell)).length;
  return shared === known.size || (shared > 1 && shared === found.size);
}

/** Whether the first row after a rotation names the columns, perhaps other ones than before. */
function isNewHeader(cells: readonly string[], before: readonly string[]): boolean {
  const names = new Set(before.filter(Boolean));
  if (2 * cells.filter((cell) => names.has(cell)).length >= names.size) return true;
  return cells.length !== before.length && !cells.some((cell) => NUMBER.test(cell));
}

/** Gives the wanted cells, or why the row cannot be trusted. A short row lacks the later fields. */
export function csvParser(
  spec: ExtractionSpec,
  wanted: readonly string[],
): (row: string, columns: readonly string[]) => Fields | string {
  const separator = separatorOf(spec);
  let layout = { columns: [] as readonly string[], positions: wanted.map(() => -1) };
  return (row, columns) => {
    if (columns !== layout.columns)
      layout = { columns, positions: wanted.map((name) => columns.indexOf(name)) };
    const cells = splitCells(row, separator);
    if (!cells) return BAD_QUOTE;
    // A separator that should have been quoted has moved the later cells. `columns` may name only the first few.
    if (cells.length > columns.length && !spec.columns && cells.slice(columns.length).some(Boolean))
      return TOO_WIDE;
    return layout.positions.map((position) => (position < 0 ? undefined : cells[position]));
  };
}
