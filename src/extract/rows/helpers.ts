// The functions that expressions can call. Each takes a missing value, and gives one back.
import { types } from 'node:util';
import { compileLogTime, type LogTimeOptions } from '../fields/log-time.js';
import { parseNumber } from '../fields/numbers.js';
import { compileAsWritten } from '../fields/pattern.js';

export const HELPER_NAMES = ['number', 'numbers', 'sum', 'time', 'matches'] as const;

const MAX_CACHED = 1000;
/** A dash after a letter or digit is no sign. */
const BARE_NUMBER = String.raw`(?:(?<![\w.])-)?(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[+-]?\d+)?`;
/** After a space, a word such as `min` may as well name the next number, so only these are units. */
const SPACED_UNIT = String.raw` (?:[nuµμm]?s|[mu]?secs?|seconds?|[kmgtp]i?b)(?![\w=])`;
const NUMBER_IN_TEXT = new RegExp(String.raw`0x[\da-f]+\b|(${BARE_NUMBER})(?:${SPACED_UNIT}|[a-zµμ]*)`, 'gi');

/** The argument may come from a record, so only so many results are kept. */
export function cached<Result>(make: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    if (!results.has(text)) {
      if (results.size >= MAX_CACHED) results.clear();
      results.set(text, make(text));
    }
    return results.get(text) as Result;
  };
}

const textOf = (value: unknown): string =>
  typeof value === 'string'
    ? value
    : typeof value === 'number' || typeof value === 'bigint'
      ? String(value)
      : '';

function number(value: unknown): number | undefined {
  if (typeof value === 'boolean') return Number(value);
  return typeof value === 'number' && !Number.isNaN(value) ? value : parseNumber(textOf(value));
}

function numbers(text: unknown): number[] {
  const found = Array.from(
    textOf(text).matchAll(NUMBER_IN_TEXT),
    ([word, bare]) => number(word) ?? number(bare),
  );
  return found.filter((value) => value !== undefined);
}

function sum(list: Iterable<unknown> | null | undefined): number | undefined {
  if (typeof list === 'string') throw new TypeError('sum takes a list, as in sum(numbers(text))');
  const values = Array.from(list ?? [], number).filter((value) => value !== undefined);
  return values.length > 0 ? values.reduce((total, value) => total + value) : undefined;
}

export function helpersFor(options: LogTimeOptions): Record<(typeof HELPER_NAMES)[number], unknown> {
  const timeReader = cached((formats) => compileLogTime(formats.split('\n'), options));
  const regexOf = cached((source) => globally(compileAsWritten(source)));
  return {
    number,
    numbers,
    sum,
    time(text: unknown, format: string | string[] = 'iso8601') {
      const ms = timeReader(Array.isArray(format) ? format.join('\n') : format)(textOf(text));
      return ms === undefined ? undefined : ms / 1000;
    },
    matches(text: unknown, regex: string | RegExp) {
      if (text === undefined || text === null) return [];
      const all = textOf(text).matchAll(types.isRegExp(regex) ? globally(regex) : regexOf(regex));
      return Array.from(all, ({ groups }) => ({ ...groups }));
    },
  };
}

function globally({ source, flags }: RegExp): RegExp {
  return new RegExp(source, `${flags.replace('g', '')}g`);
}
