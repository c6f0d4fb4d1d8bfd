import { wordsOf } from '../../extract/formats/table.js';
import { columnOf, distinctIn, numberedNames, type Column, type Table } from '../columns.js';
import { categoryColumns } from '../labels.js';
import { measureOf } from '../measures.js';
import { phraseMetrics } from '../messages.js';
import { rulesForEvents, rulesForReadings } from '../metrics.js';
import { madeDistinct } from '../names.js';
import type { Rules } from '../rules.js';
import { bestOf, commonest, shareOf, type Sample } from '../sample.js';
import { splitAtBlanks, withoutCutSizes } from '../tables/cells.js';
import { MAX_WIDTH } from '../tables/layout.js';
import { MONTHS, epochFormat } from '../times.js';

const MAX_TITLE_LINES = 3;
const MONTH = new RegExp(`^(${MONTHS})$`);

const isMonth = (column: Column | undefined): boolean =>
  column?.values.every((text) => MONTH.test(text)) ?? false;

/** What the column before it says of a column, as `type` does in `type ext4`. */
function nameAfter(before: Column | undefined): string | undefined {
  const [word = ''] = before?.values ?? [];
  const isCaption = before && before.values.length > 2 && distinctIn(before) === 1;
  return isCaption && /^(type|state|status)$/.test(word) ? word : undefined;
}

function namesFor({ columns }: Table, isDescribed: boolean): string[] {
  const numbers = columns.filter(measureOf);
  return madeDistinct(
    columns.map((column, at) => {
      if (isDescribed && (at === 0 || at === columns.length - 1)) return at === 0 ? 'name' : 'description';
      // As in `Mar 1 2026`.
      if (isMonth(columns[at - 1])) return 'day';
      if (isMonth(columns[at - 2])) return 'year';
      const isOnlyNumber = numbers.length === 1 && numbers[0] === column;
      return nameAfter(columns[at - 1]) ?? (isOnlyNumber ? 'value' : column.name);
    }),
  );
}

/** In a log, a number that could be seconds since 1970 is. */
const namesInLog = ({ columns }: Table): string[] =>
  madeDistinct(columns.map(({ name, values }) => (epochFormat(columnOf('time', values)) ? 'time' : name)));

interface Extent {
  readonly width: number;
  /** How many lines stand above the first row. */
  readonly titles: number;
}

/** Most rows have as many words as each other. */
function evenRows({ filled, kind }: Sample): Extent | undefined {
  const all = filled.map((line) => wordsOf(line).length);
  const width = commonest(all.toReversed());
  const isRow = (line: string, at: number): boolean =>
    ((all[at] ?? 0) >= width || /^\s*\d+\s/.test(line)) && !/^total \S+$|^#/.test(line);
  // Only a run is sure to begin with its title.
  const titles = kind === 'run' ? filled.slice(0, MAX_TITLE_LINES + 1).findIndex(isRow) : 0;
  const widths = all.slice(titles);
  // A single line of words is more likely a sentence, and so are lines such as `TCP: inuse 5`.
  const isSentence =
    (widths.length === 1 && /[a-z]{2}/i.test(filled.at(-1) ?? '') && width > 2) ||
    (kind === 'run' && filled.every((line) => /^\w+: [a-z]+ \d/.test(line)));
  const isEven =
    shareOf(widths, (each) => each >= width) >= 0.9 && shareOf(widths, (each) => each === width) >= 0.6;
  return isEven && !isSentence && titles >= 0 && titles <= widths.length / 2 ? { width, titles } : undefined;
}

/** Each row is a name, some numbers and a description. */
function describedRows({ filled, kind }: Sample): Extent | undefined {
  const numbers = Math.min(
    ...filled.map((line) =>
      wordsOf(line)
        .slice(1)
        .findIndex((word) => !/^[\d.]+$/.test(word)),
    ),
  );
  return kind === 'run' && filled.length > 2 && numbers > 0 ? { width: numbers + 2, titles: 0 } : undefined;
}

/** Columns between blanks that nothing names. */
export function tableWithoutHeader(whole: Sample): Rules | undefined {
  const { kind } = whole;
  // A server's answer may end with a line of its own.
  const hasEnd = kind === 'run' && /^(\.|END)$/.test(whole.filled.at(-1) ?? '');
  const filled = hasEnd ? whole.filled.slice(0, -1) : whole.filled;
  const sample = { ...whole, filled };
  const even = evenRows(sample);
  const { width = Infinity, titles = 0 } = even ?? describedRows(sample) ?? {};
  if (width > MAX_WIDTH) return undefined;
  const rows = filled.slice(titles);
  // The last column takes the rest of the line, which may spoil it.
  const readings = [width, width + 1].map((count) => {
    const numbered = splitAtBlanks(rows, numberedNames(count));
    const columns = kind === 'run' ? namesFor(numbered, !even) : namesInLog(numbered);
    const table = withoutCutSizes(splitAtBlanks(rows, columns));
    const known = { ...table, columns: table.columns.slice(0, width) };
    return { columns, table, useful: known.columns.filter(measureOf).length + categoryColumns(known).length };
  });
  const best = bestOf(readings, ({ useful }) => useful);
  if (!best?.useful) return undefined;
  const { columns, table } = best;
  const keys = {
    skip: titles > 0 ? { rows: titles } : undefined,
    match: hasEnd ? String.raw`\s` : undefined,
    format: 'columns',
    columns,
  } as const;
  if (kind === 'run') return rulesForReadings(table, keys, { isState: true });
  const rules = rulesForEvents(table, keys);
  return { ...rules, metrics: [...rules.metrics, ...phraseMetrics(rows)] };
}
