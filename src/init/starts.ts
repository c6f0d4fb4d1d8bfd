// How the first line of a log's record begins.
import { eventCount } from './messages.js';
import { literal } from './names.js';
import { bestOf, shareOf } from './sample.js';
import { STAMPS } from './times.js';

const MAX_BANNER_LINES = 10;
/** For a level. */
export const LETTER = '[DINWEF]';
const ANY_PREFIX = String.raw`[^\n]{1,80}?`;
/** What may stand before the time. */
const PREFIXES = [
  '',
  String.raw`\[`,
  String.raw`[^\w\s]{0,3}`,
  LETTER,
  String.raw`\[?${LETTER} \[?`,
  `<${LETTER}>`,
  ANY_PREFIX,
];
/** A time without a date, or the kernel's seconds since it started. Neither can place a record in an archive. */
const UNDATED = [String.raw`[^\w\s]{0,3}\d\d:\d\d:\d\d(?:[.,]\d+)?`, String.raw`\[ *\d+\.\d+\]`];
/** As in `[7:3] what happened` and `12: what happened`. */
const TAG = /^(?:\[[^\]]*\d[^\]]*\]|\d+:) /;

export interface Start {
  /** For a line that begins a record. */
  readonly regex: string;
  /** The same, with the group `time` if that is dated. */
  readonly match: string;
  readonly formats?: readonly string[];
}

function datedStarts(prefixes: readonly string[]): (Start & { isLoose: boolean })[] {
  return prefixes.flatMap((prefix) =>
    STAMPS.map(([stamp, formats]) => ({
      regex: `^${prefix}${stamp}`,
      match: `^${prefix}(?<time>${stamp})`,
      formats,
      isLoose: prefix === ANY_PREFIX,
    })),
  );
}

export function startOf(lines: readonly string[]): Start | undefined {
  const undated = UNDATED.map((stamp) => ({ regex: `^${stamp}`, match: `^${stamp}`, isLoose: false }));
  const scored = [...datedStarts(PREFIXES), ...undated].map((start) => {
    const regex = new RegExp(start.regex);
    return { ...start, share: shareOf(lines, (line) => regex.test(line)) };
  });
  // Stack traces can be most of a log, but a date within a few lines of other text says nothing.
  const likely = scored.filter(({ share, isLoose }) => share >= (isLoose ? 0.5 : 0.05));
  return bestOf(likely, ({ share, isLoose }) => share * (isLoose ? 0.9 : 1));
}

/** For a date in a form that no format here reads. In what a command prints, its time could as well be a column. */
export function afterAnyDate(lines: readonly string[]): Start | undefined {
  const regex = /^[^\n]{1,30}?\b\d\d:\d\d:\d\d(?:[.,]\d+)?/;
  return shareOf(lines, (line) => regex.test(line)) >= 0.5
    ? { regex: regex.source, match: regex.source }
    : undefined;
}

/** For a log that has a time only where each long entry begins. */
export function seldomDated(lines: readonly string[]): Start | undefined {
  const [first = ''] = lines;
  const caption = /^[A-Za-z][A-Za-z -]{0,30}: +(?=\d)/.exec(first)?.[0];
  const fitting = (prefix: string, top: readonly string[]): Start | undefined =>
    datedStarts([prefix]).find(({ regex }) => top.some((line) => new RegExp(regex).test(line)));
  return (
    fitting(caption ? literal(caption) : ANY_PREFIX, [first]) ?? fitting('', lines.slice(0, MAX_BANNER_LINES))
  );
}

/** For a log with no time, whose lines begin with a tag, hold some `key=value`, or read `name: what happened`. */
export function tagged(lines: readonly string[]): Start | undefined {
  const firsts = lines.filter((line) => /^\S/.test(line));
  if (shareOf(firsts, (line) => TAG.test(line)) >= 0.5) return { regex: TAG.source, match: '^' };
  const isLog =
    shareOf(firsts, (line) => /\s\w+=\S+ \w+=/.test(line)) >= 0.5 ||
    (shareOf(firsts, (line) => /^\S+: \S/.test(line)) >= 0.6 && eventCount(firsts));
  return isLog ? { regex: String.raw`^\S`, match: '^' } : undefined;
}
