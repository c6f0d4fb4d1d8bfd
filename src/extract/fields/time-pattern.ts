import { compileMatcher } from './pattern.js';

export const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

const OFFSET = String.raw`Z|UTC|GMT|[+-]\d\d(?::?\d\d)?`;
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?`;

const NAMED_FORMATS = new Map([
  ['iso8601', String.raw`(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)[T ]${CLOCK} ?(?<offset>${OFFSET})?`],
  ['clf', String.raw`\[?(?<day>\d\d?)/(?<month>[a-z]{3})/(?<year>\d{4}):${CLOCK} ?(?<offset>${OFFSET})?\]?`],
  ['syslog', String.raw`(?<month>[a-z]{3})\s+(?<day>\d\d?)\s+${CLOCK}`],
]);

type Token = readonly [letters: RegExp, field: string, source: (width: number) => string];

const digits = (width: number): string => (width === 1 ? String.raw`\d\d?` : String.raw`\d{${width}}`);
const word = (width: number): string => (width === 3 ? '[a-z]{3}' : '[a-z]{3,9}');

// The letters of Unicode's date patterns, as in Java and date-fns.
const TOKENS: readonly Token[] = [
  [/^(yy|yyyy)$/, 'year', digits],
  [/^MM?$/, 'month', digits],
  [/^MMMM?$/, 'month', word],
  [/^dd?$/, 'day', digits],
  [/^EEEE?$/, 'weekday', word],
  [/^(HH?|hh?)$/, 'hour', digits],
  [/^a$/, 'half', () => '[ap]m'],
  [/^mm?$/, 'minute', digits],
  [/^ss?$/, 'second', digits],
  [/^S+$/, 'fraction', () => String.raw`\d{1,9}`],
  [/^(Z{1,3}|X{1,3})$/, 'offset', () => OFFSET],
];

const HOW_TO =
  'use iso8601, clf, syslog, unix, unix_ms, unix_us, or a pattern such as yyyy/MM/dd HH:mm:ss, ' +
  "made of yyyy, MM, MMM, dd, EEE, HH, hh, a, mm, ss, SSS, Z and 'quoted text'";

type Part = 'year' | 'month' | 'day' | 'hour' | 'half' | 'minute' | 'second' | 'fraction' | 'offset';
export type TimeParts = Readonly<Record<Part, string | undefined>>;

/** A function that takes a time apart. Throws a RangeError for a bad pattern. */
export function timeSplitter(format: string): (text: string) => TimeParts | undefined {
  const { regex, names } = compileMatcher(`(?i)^${NAMED_FORMATS.get(format) ?? patternSource(format)}$`);
  const at = (part: Part): number => (names.includes(part) ? names.indexOf(part) : names.length);
  const [year, month, day, offset] = [at('year'), at('month'), at('day'), at('offset')];
  const [hour, half, minute] = [at('hour'), at('half'), at('minute')];
  const [second, fraction] = [at('second'), at('fraction')];
  return (text) => {
    const groups = regex.exec(text);
    if (!groups) return undefined;
    return {
      year: groups[year],
      month: groups[month],
      day: groups[day],
      hour: groups[hour],
      half: groups[half],
      minute: groups[minute],
      second: groups[second],
      fraction: groups[fraction],
      offset: groups[offset],
    };
  };
}

function patternSource(pattern: string): string {
  const refuse = (fault: string): never => {
    throw new RangeError(`the time format "${pattern}" ${fault}: ${HOW_TO}`);
  };
  const lettersOf = new Map<string, string>();
  const tokenSource = (letters: string): string => {
    const [, field, source] =
      TOKENS.find(([spelling]) => spelling.test(letters)) ?? refuse(`has an unknown part "${letters}"`);
    if (lettersOf.has(field)) refuse(`gives the ${field} twice`);
    lettersOf.set(field, letters);
    return `(?<${field}>${source(letters.length)})`;
  };
  const source = pattern.trim().replace(/'[^']*'|([A-Za-z])\1*|[^'A-Za-z]+|'/g, (part, letter?: string) => {
    if (part === "'") refuse('has a quote that is not closed');
    if (letter) return tokenSource(part);
    return literalSource(part.replaceAll("'", '') || "'");
  });
  if (!lettersOf.has('month') || !lettersOf.has('day')) refuse('needs a month and a day');
  const twelveHours = lettersOf.get('hour')?.startsWith('h') ?? false;
  if (twelveHours !== lettersOf.has('half')) refuse('needs hh and a (AM or PM) together, or HH alone');
  // Days are often padded with a space. One loop for a run of spaces keeps matching linear.
  return source.replace(/\s+/g, String.raw`\s+`);
}

/** The pattern that was probably meant, if its month stands where minutes go, and its minutes in the date. */
export function withMonthAndMinuteSwapped(pattern: string): string | undefined {
  if (!/[Hh][:.]?MM?(?!M)/.test(pattern) || /[Hh][:.]?m/.test(pattern) || !pattern.includes('m'))
    return undefined;
  return pattern.replace(/'[^']*'|M+|m+/g, (part) =>
    part.startsWith('M') ? part.toLowerCase() : part.startsWith('m') ? part.toUpperCase() : part,
  );
}

function literalSource(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
}
