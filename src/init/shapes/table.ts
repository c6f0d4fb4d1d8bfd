import { columnParser, wordsOf } from '../../extract/formats/table.js';
import { distinctIn, numberedNames, rowOf, tableOf, type Table } from '../columns.js';
import { isNumber, measureOf } from '../measures.js';
import { rulesForEvents, rulesForReadings } from '../metrics.js';
import { isUsableField, literal, madeDistinct } from '../names.js';
import type { Rules } from '../rules.js';
import { bestOf, commonest, shareOf, type Sample } from '../sample.js';

const MAX_TITLE_LINES = 12;
const MAX_HEADER_LENGTH = 2000;
const MAX_WIDTH = 200;
const CLOCK = /^(\d\d?:\d\d:\d\d|[AP]M)$/;

function tableFrom(rows: readonly string[], names: readonly string[]): Table {
  const parse = columnParser(names);
  return tableOf(rows.map((row) => rowOf(names, parse(row, names))));
}

function isHeader(line: string): boolean {
  const words = wordsOf(line).filter((word) => !CLOCK.test(word));
  const isName = (word: string): boolean =>
    /[\p{L}%#|]/u.test(word) && !isNumber(word) && !/\d[:/.-]\d|,$|--/.test(word);
  return (
    line.length <= MAX_HEADER_LENGTH && words.length > 1 && words.length <= MAX_WIDTH && words.every(isName)
  );
}

/** One name for each column, though a name may have two words, as `Mounted on` has, or none, as in `free`. */
function namesIn(header: string, rows: readonly string[]): string[] {
  const [first = ''] = rows;
  // As in iostat's `avg-cpu:`, which has no column below it.
  const words = [...header.matchAll(/[^\s|]+/g)].filter(
    ({ 0: word, index }) => !word.endsWith(':') || first.slice(0, index + word.length).trim(),
  );
  const width = Math.max(commonest(rows.map((row) => wordsOf(row).length)), wordsOf(first).length);
  const rowNameEnd = /^\s*\S+/.exec(first)?.[0].length ?? Infinity;
  const names = width === words.length + 1 && rowNameEnd < (words[0]?.index ?? 0) ? ['name'] : [];
  let spare = words.length - width;
  words.forEach(({ 0: word, index }, at) => {
    const isAdjoining = at > 0 && /^\S $/.test(header.slice(index - 2, index));
    // A cell runs through the gap between the two words, or none stands below the second.
    const isOneCell =
      rows.some((row) => /^\S\S$/.test(row.slice(index - 1, index + 1))) ||
      rows.every((row) => !row.slice(index, index + word.length).trim());
    const joins = spare > 0 && isAdjoining && (isOneCell || (word === 'on' && at === words.length - 1));
    if (joins) spare--;
    // vmstat's `id` is no id.
    const name = CLOCK.test(word) ? 'time' : word === 'id' && names.at(-1) === 'sy' ? 'idle' : word;
    names.push(joins ? `${names.pop()} ${word}` : name);
  });
  return madeDistinct(names.map((name) => (isUsableField(name) ? name : 'column')));
}

/** A regex for a header, without the time that some begin with. */
function patternFor(header: string): string {
  const words = wordsOf(header);
  const named = words
    .filter((word) => !CLOCK.test(word))
    .slice(0, 2)
    .map(literal)
    .join(String.raw`\s+`);
  return `${CLOCK.test(words[0] ?? '') ? String.raw`\s` : String.raw`^\s*`}${named}(\\s|$)`;
}

/** The rows below each header that fits the pattern, as far as the blank line after them. */
function blocksUnder(pattern: string, lines: readonly string[]): string[][] {
  const header = new RegExp(pattern);
  const blocks: string[][] = [];
  let open: string[] | undefined;
  for (const line of lines) {
    if (header.test(line)) blocks.push((open = []));
    else if (line.trim() !== '') open?.push(line);
    else if (open?.length) open = undefined;
  }
  return blocks;
}

/** Columns between blanks, under a line that names them. Its rows must be at least `least` of all lines. */
export function tableWithHeader({ lines, filled, kind }: Sample, least: number): Rules | undefined {
  const candidates = filled
    .slice(0, MAX_TITLE_LINES)
    .filter(isHeader)
    .flatMap((line) => {
      const header = patternFor(line);
      const blocks = blocksUnder(header, lines);
      const all = blocks.flat();
      // Such as a rule of dashes, or the banner that vmstat repeats.
      const withDigits = all.filter((row) => /\d/.test(row));
      const rows = withDigits.length >= 0.6 * all.length ? withDigits : all;
      const names = namesIn(line, rows);
      const table = tableFrom(rows, names);
      const numbers = table.columns.filter(measureOf).length;
      // Below a second header, the same columns would mean other things.
      const isMixed = rows !== all && all.some((row) => !/\d/.test(row) && isHeader(row));
      const isTable = numbers > 0 ? !isMixed : kind === 'run' && !/[a-z]/.test(line);
      const tables = blocks.filter((block) => block.length > 0).length;
      const fills = rows.length > 0 && rows.length + blocks.length >= least * filled.length;
      return isTable && fills
        ? [{ line, header, names, table, numbers, tables, hasOthers: rows.length < all.length }]
        : [];
    });
  const best = bestOf(candidates, ({ table, numbers }) => table.rows * (numbers + 0.5));
  if (!best) return undefined;
  const { line, header, names, table, numbers, tables, hasOthers } = best;
  const clock = table.columns.slice(0, 2).find(({ values }) => /^\d[\d-]*T?\d*:\d\d:/.test(values[0] ?? ''));
  const isOneRowEachTime = numbers === table.columns.length || (kind === 'stream' && tables === 1);
  const times = clock ? distinctIn(clock) : isOneRowEachTime ? table.rows : tables;
  // To the rules, a blank line below the header would end the table.
  const isApart = lines[lines.indexOf(line) + 1]?.trim() === '';
  const keys = {
    header: isApart ? undefined : header,
    // A command that goes on may print its title again, long after the sample has ended.
    match: hasOthers || isApart || (kind === 'stream' && numbers > 0) ? String.raw`\d` : undefined,
    format: 'columns',
    columns: !isApart && names.join() === wordsOf(line).join() ? undefined : names,
  } as const;
  const rules = rulesForReadings(table, keys, {
    isState: kind === 'run' || (kind === 'file' && times === 1 && !clock),
    times,
  });
  const blocks = table.columns.find(({ name }) => /^(1K|1024)-blocks$/.test(name));
  return blocks ? inKilobytes(rules, blocks.name) : rules;
}

/** df names its unit once, in the first of three columns. */
function inKilobytes(rules: Rules, first: string): Rules {
  const isSize = (value = ''): boolean => value === first || /^(Used|Avail)/.test(value);
  return {
    ...rules,
    metrics: rules.metrics.map((metric) =>
      isSize(metric.value) ? { ...metric, name: metric.name.replace(first, 'size'), unit: 'Kbyte' } : metric,
    ),
  };
}

/** Columns between blanks that nothing names. */
export function tableWithoutHeader({ filled, kind }: Sample): Rules | undefined {
  const widths = filled.map((line) => wordsOf(line).length);
  const width = commonest(widths);
  // A single line of words is more likely a sentence.
  const isSentence = filled.length === 1 && /[a-z]{2}/i.test(filled[0] ?? '') && width > 2;
  if (
    width > MAX_WIDTH ||
    isSentence ||
    shareOf(widths, (each) => each >= width) < 0.9 ||
    shareOf(widths, (each) => each === width) < 0.7
  )
    return undefined;
  const columns = numberedNames(width);
  const table = tableFrom(filled, columns);
  if (!table.columns.some(measureOf)) return undefined;
  const keys = { format: 'columns', columns } as const;
  return kind === 'run' ? rulesForReadings(table, keys, { isState: true }) : rulesForEvents(table, keys);
}
