// Signs that a table is being misread.
import { labelFields } from '../../series/metric-spec.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { separatorOf, splitCells } from './csv.js';
import { wordsOf } from './table.js';

/** Splitting a row again costs more than reading it, and a watch may be kept for ever. */
const MAX_ROWS_WATCHED = 20_000;

const HINTS = {
  columns:
    'format: columns splits at blanks, so an empty cell, a blank within a cell or a wrapped line moves the later ' +
    'columns; use format: csv with separator: "\\t" for tabs, or else match',
  csv: 'a short row lacks the later fields',
};

export function headerWarning(
  { format, fields = {}, metrics }: ExtractionSpec,
  columns: readonly string[],
): string | undefined {
  if (format === 'csv' && columns.filter(Boolean).length === 1) {
    return 'the header row has only one name; set separator if it is not a comma, or header if a title comes first';
  }
  for (const metric of Object.values(metrics)) {
    for (const name of [metric.value, ...labelFields(metric).map(([, field]) => field)]) {
      if (!name || columns.includes(name) || name in fields || metric.fields || metric.match) continue;
      const other = columns.find((column) => column.toLowerCase() === name.toLowerCase());
      if (other) return `the header has "${other}", and not "${name}"; letter case counts`;
    }
  }
  return undefined;
}

/** Notices rows whose columns may have moved. It gives a warning for each such row. */
export function widthWatcher(
  spec: ExtractionSpec,
): ((row: string, columns: readonly string[]) => string | undefined) | undefined {
  const { format } = spec;
  if (format !== 'columns' && format !== 'csv') return undefined;
  let watched = 0;
  let first = { names: 0, width: 0, most: 0 };
  return (row, { length: names }) => {
    if (watched++ >= MAX_ROWS_WATCHED) return undefined;
    const cells = format === 'csv' ? (splitCells(row, separatorOf(spec)) ?? []) : wordsOf(row);
    if (names !== first.names) {
      // A last column of text takes the rest of the line, however many words that is.
      const endsInNumber = format === 'columns' && /^[\d.]+%?$/.test(cells[names - 1] ?? '0');
      const most = endsInNumber ? Infinity : names;
      first = { names, width: Math.min(cells.length, most), most };
    }
    if (Math.min(cells.length, first.most) === first.width) return undefined;
    return `rows differ in their number of columns, from ${first.width} to ${cells.length}; ${HINTS[format]}`;
  };
}
