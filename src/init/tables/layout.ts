// Which lines of an output are the rows of which table, and which only dress them: titles, headers, rulers and totals.
import { wordsOf } from '../../extract/formats/table.js';
import { gaugesIn } from '../gauges.js';
import { isNumber } from '../measures.js';
import { literal } from '../names.js';

const MAX_HEADER_LENGTH = 4000;
export const MAX_WIDTH = 200;
const MAX_TABLES = 20;
const MAX_PATTERN_WORDS = 8;
export const CLOCK = /^(\d\d?:\d\d:\d\d|[AP]M)$/;
const TOTAL = /^\s*(totals?|sum):?\s|\stotal\s*$/i;
/** A line with only the time, as from `date; df` and `iostat -t`. */
const DATE = /^\W*(\w{3} \w{3} +\d+|\d+[/-]\d+[/-]\d+)[ T]\d\d:\d\d:\d\d\S*( [A-Z]+)?( \d{4})?$/;

export interface Part {
  readonly header: string;
  /** Finds the header. */
  readonly regex: RegExp;
  /** The lines on either side of the header. */
  readonly above: string;
  readonly below: string;
  readonly rows: string[];
  /** How often the header comes. */
  times: number;
}

export interface Layout {
  readonly parts: readonly Part[];
  /** Titles, rulers and totals. */
  readonly dressing: readonly string[];
  /** Lines outside the tables that have numbers of their own, as those above top's table do. */
  readonly remarks: readonly string[];
}

const namesOf = (header: string): string[] => wordsOf(header).filter((word) => !CLOCK.test(word));
const isBlank = (line: string): boolean => line.trim() === '';
const isSpacedOut = (line: string): boolean => /\S\s\s+\S.*\S\s\s+\S/.test(line);
/** Such a header can be told from rows that have no numbers. */
export const standsOut = (line: string): boolean =>
  line.replace(/[^A-Z]/g, '').length > 3 * line.replace(/[^a-z]/g, '').length ||
  /\s\s(Status|State)(\s\s|\s*$)/.test(line);
/** It may have words in it, as vmstat's has. */
export const isRuler = (line: string): boolean => /[-=─]{3}/.test(line) && !/\d/.test(line);

function isHeader(line: string): boolean {
  const words = namesOf(line);
  const isName = (word: string): boolean =>
    /[\p{L}%#|/]/u.test(word) && !isNumber(word) && !/\d[:/.-]\d|,$|--|^unlimited$/.test(word);
  const fits = line.length <= MAX_HEADER_LENGTH && words.length > 1 && words.length <= MAX_WIDTH;
  // As in `1 min`, among many short names.
  const spare = words.length >= 10 && words.every((word) => word.length <= 8) ? 1 : 0;
  return fits && words.filter((word) => !isName(word)).length <= spare && !/[:.]\s*$/.test(line);
}

function startsTable(line: string, later: readonly string[], open: Part | undefined): boolean {
  const next = later.find((each) => !isBlank(each) && !isRuler(each));
  if (next === undefined || !isHeader(line)) return false;
  if (standsOut(line)) return !(standsOut(next) && isHeader(next));
  if (!open && isSpacedOut(line) && isRuler(later[0] ?? '')) return true;
  // A row may have no number in it.
  const isRow =
    open &&
    (standsOut(open.header) ||
      isRuler(open.below) ||
      wordsOf(line).length === wordsOf(open.rows.at(-1) ?? '').length);
  const [width, nextWidth] = [wordsOf(line).length, wordsOf(next).length];
  // A few words above a longer line are a title, unless they are spaced out to stand over columns.
  const fits = 2 * nextWidth >= width && (nextWidth <= width + 1 || width > 4 || /\s\s|\t/.test(line));
  // As in `Ip: InReceives InDiscards`. Without numbers below it, that is a key and its value.
  const isNamed = /^\s*\S+:\s/.test(line);
  const numbers = wordsOf(next).filter(isNumber).length;
  const mayStart = isNamed ? numbers > (wordsOf(next)[0] === wordsOf(line)[0] ? 0 : 1) : !isRow;
  return mayStart && fits && !isHeader(next);
}

/** Whether there is only a header, whose names are spaced out or between commas, and perhaps a title above it. */
export function isEmptyTable([first = '', ...rest]: readonly string[]): boolean {
  const isBareHeader = (line: string): boolean =>
    (isHeader(line) && isSpacedOut(line)) || /^[a-z]\w*([,;][a-z]\w*){2,}$/i.test(line);
  const headers = isBareHeader(first) || rest.length === 0 ? [first, ...rest] : rest;
  return headers.every(isBareHeader) && new Set(headers.map((line) => wordsOf(line).at(-1))).size === 1;
}

/** A regex for a header, without the time that some begin with. */
function headerRegex(header: string): RegExp {
  const words = wordsOf(header);
  const named = namesOf(header).slice(0, 2);
  const start = CLOCK.test(words[0] ?? '') ? String.raw`\s` : String.raw`^\s*`;
  return new RegExp(
    String.raw`${start}${named.map(literal).join(String.raw`\s+`)}\b`.replace(/(?<=\W)\\b$/, ''),
  );
}

/** Undefined if there are too many tables. */
export function layoutOf(lines: readonly string[]): Layout | undefined {
  const parts: Part[] = [];
  const dressing: string[] = [];
  const remarks: string[] = [];
  let open: Part | undefined;
  for (const [at, line] of lines.entries()) {
    const above = lines[at - 1] ?? '';
    const later = lines.slice(at + 1, at + 5);
    const [below = ''] = later;
    const known = parts.find(
      ({ regex, header }) => regex.test(line) && namesOf(line).join().endsWith(namesOf(header).join()),
    );
    if (isBlank(line)) {
      if (open?.rows.length) open = undefined;
    } else if (known) {
      (open = known).times++;
    } else if (isRuler(line) || DATE.test(line)) {
      dressing.push(line);
    } else if (startsTable(line, later, open)) {
      if (parts.length === MAX_TABLES) return undefined;
      parts.push((open = { header: line, regex: headerRegex(line), above, below, rows: [], times: 1 }));
    } else if (open) {
      const isLast = open.rows.length > 0 && (isBlank(below) || isRuler(below) || DATE.test(below));
      const isTotal = isLast && (TOTAL.test(line) || isRuler(above));
      const isTitle = !/\d/.test(line) && startsTable(below, later.slice(1), open);
      (isTotal || isTitle ? dressing : open.rows).push(line);
    } else {
      // The rules read only below a header, so the first line of a paragraph has to be one.
      (isBlank(above) || gaugesIn(line).length === 0 ? dressing : remarks).push(line);
    }
  }
  return { parts, dressing, remarks };
}

/** A regex for each kind of these lines, as short as it can be without fitting any of the rows. */
export function patternsFor(dressing: readonly string[], rows: readonly string[]): string[] {
  const patterns: string[] = [];
  for (const line of new Set(dressing)) {
    if (patterns.some((pattern) => new RegExp(pattern).test(line))) continue;
    const words = wordsOf(line).slice(0, MAX_PATTERN_WORDS);
    const sources = words.map((word) => (/\d/.test(word) ? String.raw`\S+` : literal(word)));
    // Numbers change from run to run, so a start has to end in a word without any.
    const starts = words.flatMap((word, at) =>
      /\d/.test(word) ? [] : String.raw`^\s*${sources.slice(0, at + 1).join(String.raw`\s+`)}(\s|$)`,
    );
    const pattern = [
      String.raw`^\W+$`,
      String.raw`\stotal$`,
      DATE.source,
      ...starts,
      String.raw`^[\d\s.]+$`,
    ].find((source) => {
      const regex = new RegExp(source);
      return regex.test(line) && !rows.some((row) => regex.test(row));
    });
    if (pattern) patterns.push(pattern);
  }
  return patterns;
}
