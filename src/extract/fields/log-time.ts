import { MONTHS, timeSplitter, type TimeParts as Parts } from './time-pattern.js';
import { offsetMs, timeZone } from './time-zone.js';

/** Milliseconds since the epoch, or undefined for text that is not a time in this format. */
export type TimeReader = (text: string) => number | undefined;

export interface LogTimeOptions {
  /** For times with no offset of their own: `UTC`, `Europe/Paris` or `+05:30`. By default, the host's zone. */
  readonly timezone?: string;
  /** The year of the first line, for times with none. By default, the latest that is not in the future. */
  readonly year?: number;
  /** A moment near the time that is read. It stands in for the line before, so that no reading affects another. */
  readonly near?: () => number;
}

const DAY_MS = 86_400_000;
const MOST_WRONG_DATES = 10;
const YEAR_10000_MS = Date.UTC(10_000, 0);
/** In the hour that comes twice, a line this far behind the last is out of order, not an hour later. */
const DISORDER_MS = 5 * 60_000;

/**
 * Compiles a `time.format`, or a list of them to try in order. Give the reader one log's lines in order: it places a time that lacks a year, or that
 * daylight saving repeats, by the line before. Throws a RangeError for a bad format or timezone.
 */
export function compileLogTime(
  formats: string | readonly string[],
  options: LogTimeOptions = {},
): TimeReader {
  if (typeof formats === 'string') return compileFormat(formats, options);
  const readers = formats.map((format) => compileFormat(format, options));
  return (text) => readers.reduce<number | undefined>((time, read) => time ?? read(text), undefined);
}

function compileFormat(format: string, options: LogTimeOptions): TimeReader {
  const zone = timeZone(options.timezone);
  if (format === 'unix') return epochReader(1000);
  if (format === 'unix_ms') return epochReader(1);
  if (format === 'unix_us') return epochReader(1, 1000);
  const split = timeSplitter(format);
  let previous: number | undefined;
  let near: number | undefined;
  const years = yearKeeper();
  let offset = { text: '', ms: NaN };

  const read: TimeReader = (text) => {
    const parts = split(text.trim());
    if (!parts) return undefined;
    previous = near ?? previous;
    // The present says nothing of a log's year, but that it is past.
    const before = near !== undefined && near > Date.now() - DAY_MS ? undefined : previous;
    const guess = (): number => guessYear(parts, before, options.year);
    const wall = wallTime(
      parts,
      parts.year ? fullYear(parts.year) : options.near ? guess() : years(parts, guess()),
    );
    if (Number.isNaN(wall)) return undefined;
    if (parts.offset && parts.offset !== offset.text)
      offset = { text: parts.offset, ms: offsetMs(parts.offset) };
    const [first, second = first] = parts.offset ? [wall - offset.ms] : zone(wall);
    if (!isPlausible(first)) return undefined;
    previous = previous !== undefined && first < previous - DISORDER_MS ? second : first;
    return previous;
  };

  // A busy log repeats one time for many lines.
  let lastText = '';
  let lastTime: number | undefined;
  return (text) => {
    const nearBefore = near;
    near = options.near?.();
    if (text !== lastText || near !== nearBefore) lastTime = read(text);
    lastText = text;
    return lastTime;
  };
}

function epochReader(times: number, over = 1): TimeReader {
  return (text) => {
    const ms = /^\s*\d+(\.\d+)?(e\+?\d+)?\s*$/i.test(text) ? (Number(text) * times) / over : NaN;
    return isPlausible(ms) ? ms : undefined;
  };
}

function isPlausible(ms: number): boolean {
  return ms >= 0 && ms < YEAR_10000_MS;
}

function fullYear(text: string): number {
  const year = Number(text);
  return text.length > 2 ? year : year + (year < 70 ? 2000 : 1900);
}

/** The year that puts a line nearest to the one before, which carries a log across New Year. */
function guessYear(parts: Parts, previous: number | undefined, firstYear: number | undefined): number {
  if (previous === undefined && firstYear !== undefined) return firstYear;
  // The extra day allows for a log from a zone ahead of ours.
  const anchor = previous ?? Date.now() + DAY_MS;
  const year = new Date(anchor).getUTCFullYear();
  const ahead = Date.UTC(year, monthIndex(parts), Number(parts.day)) - anchor;
  if (previous === undefined) return ahead > 0 ? year - 1 : year;
  return year - Math.round(ahead / (365 * DAY_MS));
}

/**
 * A wrong date half a year away would lead the lines after it into another year. So a line that comes back to the date
 * from before a few such leaps has that date's year, whatever was guessed.
 */
function yearKeeper(): (parts: Parts, guess: number) => number {
  let steady = NaN;
  let linesAway = 0;
  return (parts, guess) => {
    const dateIn = (year: number): number => Date.UTC(year, monthIndex(parts), Number(parts.day));
    const back = [guess, guess - 1, guess + 1].find((year) => Math.abs(dateIn(year) - steady) <= DAY_MS);
    if (back === undefined && !Number.isNaN(steady) && ++linesAway <= MOST_WRONG_DATES) return guess;
    steady = dateIn(back ?? guess);
    linesAway = 0;
    return back ?? guess;
  };
}

function monthIndex({ month = '' }: Parts): number {
  return month.length > 2 ? MONTHS.indexOf(month.slice(0, 3).toLowerCase()) : Number(month) - 1;
}

/** What the clock on the wall showed, as if it were UTC; NaN for a date or time that does not exist. */
function wallTime(parts: Parts, year: number): number {
  const month = monthIndex(parts);
  const day = Number(parts.day);
  const midnight = Date.UTC(year, month, day);
  if (year < 1969 || month < 0 || month > 11 || day < 1) return NaN;
  if (day > 28 && midnight >= Date.UTC(year, month + 1)) return NaN;
  return midnight + timeOfDay(parts);
}

function timeOfDay({ hour = '0', minute = '0', second = '0', fraction, half }: Parts): number {
  const [h, m, s] = [Number(hour), Number(minute), Number(second)];
  // Second 60 is a leap second.
  if (h > (half ? 12 : 23) || m > 59 || s > 60) return NaN;
  const hours = half ? (h % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : h;
  return ((hours * 60 + m) * 60 + s) * 1000 + (fraction ? Number(`0.${fraction}e3`) : 0);
}
