// Numbers that the words beside them name. Each becomes a gauge with a regex of its own.
import { wordsOf } from '../extract/formats/table.js';
import { columnOf } from './columns.js';
import { isPublicText } from './labels.js';
import { isNumber, measureOf, valueKeys } from './measures.js';
import { isUsableField, literal } from './names.js';
import type { MetricDraft } from './rules.js';
import { MONTHS } from './times.js';

const MAX_LINE_LENGTH = 300;
const NUMBER = String.raw`-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?`;
/** How the rules find a number. */
const DIGITS = String.raw`-?[\d.]+`;
const UNIT = String.raw`%| ?(?:[nuµm]?s|secs?|seconds|[kKMGT](?:i?B)?|B|bytes)\b`;
const wordsUpTo = (most: number): string => String.raw`[A-Za-z][\w/%-]*(?: [A-Za-z][\w/%-]*){0,${most - 1}}`;

const PAIR = /^\s*([^\s:=#](?:[^:=]*[^\s:=])?)\s*([:=])\s*(.*)$/;
const SPACED_PAIR = /^\s*([A-Za-z_][^\s:=]*)(\s)\s*(-?[\d.]+)\s*$/;
/** As in `open files   (-n) 1024`. */
const PADDED_PAIR = /^\s*([A-Za-z][^\d:=]*?(?:\)|\S(?=\s\s)))(\s)\s*(-?[\d.]+)\s*$/;
/** What stands before the colon of a time in a row of a table, or before the last of several numbers. */
const NO_KEY = /(^|\s)\d+$|^\d+ |, \d| \/ /;
const QUANTITY = new RegExp(String.raw`^(${NUMBER})( ?[%a-zA-Zµ/]+)?(?: \[(\S+)\].*| \(.*\)| / \d.*)?$`);

/** What a whole line is about, as in `Tasks: 3 total`, `some avg10=0.5` and `RX packets 7`. */
const TOPIC =
  /^\s*([A-Za-z%][\w ()|-]{0,24}?)(?<! \d+)(?:(?: *:\s+|(?<=\)):)(?![\s\d.]+(?:\s\s|,|$))|[ :](?=\w+=)|(?<=\b[RT]X) )/;
const CLAUSES = new RegExp(
  [
    // As in `2 users` and `512 K free memory`.
    String.raw`(?<=^|[,;(]|\. )\s*(?<first>${NUMBER})(?<firstUnit>${UNIT})? +(?<after>${wordsUpTo(10)})(?=\s*(?:[,;:()]|\.\s|\.?$))`,
    // As in `inuse 5`, `load average: 0.1, 0.2` and `min/max = 1/2 ms`. But `up 57 min` will soon be `up 2 days`.
    String.raw`(?<![\w./-])(?<before>${wordsUpTo(6)}(?= ?[:=])|${wordsUpTo(2)})(?: ?[:=] *| +)` +
      String.raw`(?<list>${NUMBER}(?:/${NUMBER}|, ${NUMBER}(?=,|$))*)(?<unit>${UNIT})?(?=[\s,;)\]]|\.?$)(?! min| hour| day| /)`,
  ].join('|'),
  'g',
);
/** It names nothing, as in `bytes 2048 (2.0 KiB)` and `2 sec 128 KBytes`. */
const ONLY_A_UNIT = /^([kKMGT](i?B|Bytes|bits\/sec)?|B|sec|ms)$/;
const BEFORE_DATE = new RegExp(String.raw`\b(${MONTHS}|UTC|GMT)$`);

interface Pair {
  readonly key: string;
  /** A regex for what stands between the key and the value. */
  readonly between: string;
  readonly quantity: RegExpExecArray | null;
}

/** `key: value`, `key = value` or `key 12`. */
export function pairIn(line: string, spaced = SPACED_PAIR): Pair | undefined {
  const start = line.slice(0, MAX_LINE_LENGTH).trimEnd();
  const [, key, mark = '', value = ''] = spaced.exec(start) ?? PAIR.exec(start) ?? [];
  if (key === undefined || NO_KEY.test(key)) return undefined;
  const between = mark.trim() ? String.raw`\s*${mark}\s*` : String.raw`\s+`;
  return { key, between, quantity: QUANTITY.exec(value) };
}

interface Found {
  readonly name: string;
  readonly number: string;
  readonly unit?: string;
  /** Regexes for the text on either side. */
  readonly before: string;
  readonly after?: string;
}

function gaugeFor({ name, number: written, unit = '', before, after = '' }: Found): MetricDraft[] {
  const number = written.replaceAll(',', '');
  if (!isUsableField(name) || !isPublicText(name)) return [];
  // The kernel's kB are 1,024 bytes, though anywhere else they would be read as 1,000.
  const isKernel = unit === ' kB';
  const withUnit = /\w/.test(unit) && !isKernel ? measureOf(columnOf(name, [number + unit])) : undefined;
  const measure = withUnit ?? measureOf(columnOf(name, [unit === '%' ? `${number}%` : number]));
  if (!measure) return [];
  const { scale, note, unit: known } = valueKeys(measure);
  const value = `(?<number>${DIGITS}${withUnit ? '(?: ?[a-zA-Zµ]+)?' : ''})`;
  const match = before + value + (after && !withUnit ? literal(unit) : '') + after;
  const units = isKernel ? { unit: 'Kbyte' } : { scale, unit: known, note };
  return [{ name, type: 'gauge', match, value: 'number', ...units }];
}

function amongWords(line: string): Found[] {
  const [lead = '', topic = ''] = TOPIC.exec(line) ?? [];
  const start = topic && String.raw`^\s*${literal(topic)}[ :].*?`;
  const named = (...words: string[]): string => [topic, ...words].filter(Boolean).join(' ');
  return [...line.slice(lead.length).matchAll(CLAUSES)].flatMap(({ groups = {} }): Found[] => {
    const { first, firstUnit, after = '', before = '', list = '', unit = '' } = groups;
    if (ONLY_A_UNIT.test(after || before) || BEFORE_DATE.test(before)) return [];
    if (first !== undefined) {
      const plural = after.replace(/\buser$/, 'users');
      const ending = String.raw` +${literal(plural).replace(/(?<=\w{3})s\b/g, 's?')}(?! ?\w)`;
      return [{ name: named(plural), number: first, unit: firstUnit, before: start, after: ending }];
    }
    const numbers = list.split(/\/|, /);
    const [, stem = '', parts = ''] = /^(.*?) ?(\S*)$/.exec(before) ?? [];
    const names = parts.split('/');
    // Only the last of a list has the unit, so the names of all take it.
    const isList = numbers.length > 1;
    return numbers.map((number, at) => ({
      name: named(
        stem,
        (names.length === numbers.length && names[at]) || parts,
        isList ? unit.replace(/\W/, '') : '',
      ),
      number,
      unit: isList ? '' : unit,
      before: String.raw`${start}\b${literal(before)}[:= ]+${at > 0 ? String.raw`(?:[\d.]+[/, ]+){${at}}` : ''}`,
    }));
  });
}

/** The gauges for one line. */
export function gaugesIn(line: string): MetricDraft[] {
  const { key = '', between = '', quantity } = pairIn(line) ?? pairIn(line, PADDED_PAIR) ?? {};
  const [, number, unit, bracketed] = quantity ?? [];
  const before = String.raw`^\s*${literal(key).replace(/ {2,}/g, ' +')}${between}`;
  const name = [key.replace(/\(-\w\)|, -\w(?=\))/, ''), bracketed ?? []].flat().join(' ').replace(/ +/g, ' ');
  const own = number ? [{ name, number, unit, before }] : [];
  // As in `TCP: 3 (estab 1, closed 2)`.
  const hasMore = !number || /\(.*, /.test(quantity?.[0] ?? '');
  return [...own, ...(hasMore ? amongWords(line.slice(0, MAX_LINE_LENGTH).trimEnd()) : [])].flatMap(gaugeFor);
}

/** The gauges for a line of numbers that the line above names, as `RX: bytes packets` does. */
export function gaugesBelow(header: string, line: string): MetricDraft[] {
  const [topic = '', ...names] = wordsOf(header.slice(0, MAX_LINE_LENGTH));
  const numbers = wordsOf(line);
  if (!topic.endsWith(':') || names.length !== numbers.length || !numbers.every(isNumber)) return [];
  return numbers.flatMap((number, at) =>
    gaugeFor({
      name: `${topic} ${names[at]}`,
      number,
      before: String.raw`^\s*${literal(topic)}[^\n]*\s+${at > 0 ? String.raw`(?:\S+ +){${at}}` : ''}`,
    }),
  );
}

/** Where some numbers have commas between thousands, any of them may come to. */
export function readingCommas(
  lines: readonly string[],
  gauges: readonly MetricDraft[],
): readonly MetricDraft[] {
  if (!lines.some((line) => /\d,\d{3}\b/.test(line))) return gauges;
  return gauges.map((gauge, at) => ({
    ...gauge,
    match: gauge.match?.replace(`<number>${DIGITS}`, String.raw`<number>-?\d[\d.,]*`),
    fields: { number: "$number.replaceAll(',', '')" },
    note: gauge.note ?? (at === 0 ? 'commas' : undefined),
  }));
}

/** Of gauges that would find the same number, the first. */
export const withoutRepeats = (gauges: readonly MetricDraft[]): MetricDraft[] => [
  ...new Map(gauges.map((gauge) => [gauge.match, gauge])).values(),
];
