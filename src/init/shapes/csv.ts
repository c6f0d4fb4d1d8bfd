import { endsInQuotes, splitCells } from '../../extract/formats/csv.js';
import { numberedNames, rowOf, tableOf, type Table } from '../columns.js';
import { isNumber } from '../measures.js';
import { rulesForRows } from '../metrics.js';
import { columnNames, literal } from '../names.js';
import type { Rules } from '../rules.js';
import { bestOf, commonest, shareOf, type Sample } from '../sample.js';
import { isRuler, patternsFor } from '../tables/layout.js';

const SEPARATORS = [',', ';', '\t', '|'];
const MAX_TITLE_ROWS = 8;
const MAX_WIDTH = 500;
/** A database's client ends its table with one. */
const ROW_COUNT = /^\(\d+ rows?\)$/;
const isDressing = (line: string): boolean => (isRuler(line) && !/\w/.test(line)) || ROW_COUNT.test(line);

function rowsIn(lines: readonly string[], separator: string): string[][] {
  const records: string[] = [];
  let isOpen = false;
  for (const line of lines) {
    records.push(isOpen ? `${records.pop()}\n${line}` : line);
    isOpen = endsInQuotes(line, isOpen, separator);
  }
  return records
    .map((record) => splitCells(record, separator) ?? [record])
    .filter((cells) => cells.some(Boolean));
}

function isHeader(cells: readonly string[]): boolean {
  const names = cells.filter(Boolean);
  const isName = (cell: string): boolean =>
    cell.length <= 60 && !isNumber(cell) && !/\d[:/-]\d|[.!?:]$/.test(cell);
  return names.length > cells.length / 2 && new Set(names).size === names.length && names.every(isName);
}

/** Cells between commas, semicolons, tabs or bars, under a header or not. */
export function csv({ filled: all, kind }: Sample): Rules | undefined {
  const filled = all.filter((line) => !isDressing(line));
  const readings = SEPARATORS.map((separator) => {
    const rows = rowsIn(filled, separator);
    const width = commonest(rows.map((cells) => cells.length).reverse());
    const first = rows
      .slice(0, MAX_TITLE_ROWS)
      .findIndex((cells) => cells.length === width && isHeader(cells));
    // Below a full row of data, a row of words is data too.
    const header = rows
      .slice(0, Math.max(0, first))
      .some((cells) => cells.length === width && cells.every(Boolean))
      ? -1
      : first;
    const body = rows.slice(header + 1);
    const fits = width > 1 && width <= MAX_WIDTH && shareOf(body, (cells) => cells.length === width) >= 0.9;
    return { separator, width, names: rows[header], body, fits };
  });
  const best = bestOf(
    readings.filter(({ fits }) => fits),
    ({ width, names }) => width + (names ? MAX_WIDTH : 0),
  );
  if (!best) return undefined;
  const { separator, width, names, body } = best;
  // Sentences and lists have commas too, and so has 10:00:00,123.
  const hasData = body.some((cells) =>
    cells.some((cell) => isNumber(cell) || /^\d+[:/.-]\d+[:/.-]\d/.test(cell)),
  );
  const isPlainCsv =
    width > 2 && /[,;]/.test(separator) && !/:\d\d,\d{3}\W|^[^"]*[,;] /.test(filled[0] ?? '');
  if (!hasData || (!names && !isPlainCsv)) return undefined;
  const common = { format: 'csv', separator: separator === ',' ? undefined : separator } as const;
  const numbered = numberedNames(width);
  const tableWith = (columns: readonly string[]): Table =>
    tableOf(body.map((cells) => rowOf(columns, cells)));
  if (!names) return rulesForRows(tableWith(numbered), kind, { ...common, columns: numbered });

  const start = names.slice(0, 2).map((name) => `"?${literal(name)}"?`);
  const pattern = `^ *${start.join(` *${literal(separator)} *`)}`;
  const at = Math.max(
    0,
    filled.findIndex((line) => new RegExp(pattern).test(line)),
  );
  const rulers = all.filter(isDressing);
  const dressing = patternsFor([...filled.slice(0, at), ...rulers], filled.slice(at + 1));
  // Below the header, any line that `header` fits would rename the columns, unless the rules name them.
  const columns = rulers.length > 0 ? columnNames(names) : undefined;
  return rulesForRows(tableWith(columns ?? names), kind, {
    header: at + rulers.length > 0 ? [pattern, ...dressing].join('|') : undefined,
    ...common,
    columns,
  });
}
