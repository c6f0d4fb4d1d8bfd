import { isObject, parseDocument } from '../../extract/formats/json.js';
import { logfmtKeys } from '../../extract/formats/logfmt.js';
import { tableOf } from '../columns.js';
import { A_LEVEL, LEVELS } from '../labels.js';
import { eventCount, phraseMetrics, PROBLEMS } from '../messages.js';
import { rulesForEvents } from '../metrics.js';
import { literal } from '../names.js';
import type { Rules } from '../rules.js';
import { bestOf, groupsIn, shareOf, type Sample } from '../sample.js';
import { STAMPS, formatOf } from '../times.js';
import { leavesOf } from './json.js';
import { logfmtRow } from './logfmt.js';

const MAX_LINE_LENGTH = 4096;
const MAX_BANNER_LINES = 10;
const NEARLY_ALL = 0.95;

const ANY_PREFIX = String.raw`[^\n]{1,80}?`;
/** What may stand before the time. */
const PREFIXES = ['', String.raw`\[`, String.raw`[^\w\s]{0,3}`, '[IWEF]', ANY_PREFIX];
/** A time without a date, or the kernel's seconds since it started. Neither can place a record in an archive. */
const UNDATED = [String.raw`[^\w\s]{0,3}\d\d:\d\d:\d\d(?:[.,]\d+)?`, String.raw`\[ *\d+\.\d+\]`];
const PROGRAM = String.raw` \S+ (?<program>[A-Za-z(/][\w()./-]*)(?:\[\d+\])?:(?= |$)`;
/** A level in a place of its own after the time, where any word is one. */
const PLACED_LEVELS = [
  String.raw`\]?[ |:-]+(?:\[\d+\] )?\[?(?<level>[A-Z]+)\b`,
  String.raw`\]? +(?:\d+ )?\[(?:\w*:)?(?<level>[A-Za-z]+)\d? *\]`,
  String.raw`\]? +(?:\S+\[\d+\]:? )?(?<level>[DINWEF])(?= )`,
];
const SHORT_LEVEL = /^([DINWEF]|TRC|DBG|INF|LOG|WRN|FTL)$/;
/** Elsewhere, only the usual words are. */
const LOOSE_LEVELS = [
  new RegExp(String.raw`\b(?:${LEVELS.toUpperCase()})\b`),
  new RegExp(String.raw`(?<=[[<=])(?:${LEVELS})\b|\b(?:${LEVELS})(?=\d?:)`, 'i'),
  new RegExp(String.raw`\b(?:${LEVELS})\b`, 'i'),
];
const JSON_AT_END = String.raw`[^{]*(?<json>\{.*\})\s*$`;

interface Start {
  /** For a line that begins a record. */
  readonly regex: string;
  /** The same, with the group `time` if that is dated. */
  readonly match: string;
  readonly formats?: readonly string[];
}

const linesOf = ({ filled }: Sample): string[] => filled.map((line) => line.slice(0, MAX_LINE_LENGTH));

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

function startOf(lines: readonly string[]): Start | undefined {
  const undated = UNDATED.map((stamp) => ({ regex: `^${stamp}`, match: `^${stamp}`, isLoose: false }));
  const scored = [...datedStarts(PREFIXES), ...undated].map((start) => {
    const regex = new RegExp(start.regex);
    return { ...start, share: shareOf(lines, (line) => regex.test(line)) };
  });
  // Stack traces can be most of a log, but a date within a few lines of other text says nothing.
  const likely = scored.filter(({ share, isLoose }) => share >= (isLoose ? 0.5 : 0.05));
  return bestOf(likely, ({ share, isLoose }) => share * (isLoose ? 0.9 : 1));
}

/** Lines of free text with a time, a level or both. */
export function text(sample: Sample): Rules | undefined {
  const lines = linesOf(sample);
  const start = startOf(lines);
  // A command's report may mention a few times. Its log would begin with one, or with one line of title.
  const isReport =
    sample.kind === 'run' && start && !lines.slice(0, 2).some((line) => new RegExp(start.regex).test(line));
  return isReport ? undefined : rulesForText(sample, start);
}

/** A log that has a time only where each long entry begins, or that has only lines such as `name: what happened`. */
export function looseText(sample: Sample): Rules | undefined {
  if (sample.kind === 'run') return undefined;
  const lines = linesOf(sample);
  const [first = ''] = lines;
  const caption = /^[A-Za-z][A-Za-z -]{0,30}: +(?=\d)/.exec(first)?.[0];
  const fitting = (prefix: string, top: readonly string[]): Start | undefined =>
    datedStarts([prefix]).find(({ regex }) => top.some((line) => new RegExp(regex).test(line)));
  const start =
    fitting(caption ? literal(caption) : ANY_PREFIX, [first]) ??
    fitting('', lines.slice(0, MAX_BANNER_LINES));
  if (start) return rulesForText(sample, start);
  const firsts = lines.filter((line) => /^\S/.test(line));
  const isLog = shareOf(firsts, (line) => /^\S+: \S/.test(line)) >= 0.6 && eventCount(firsts);
  return isLog ? rulesForText(sample, { regex: String.raw`^\S`, match: '^' }) : undefined;
}

function rulesForText(sample: Sample, start: Start | undefined): Rules | undefined {
  const lines = linesOf(sample);
  const begins = new RegExp(start?.regex ?? '');
  const firsts = lines.filter((line) => begins.test(line));
  // Java's own logger puts the level on a record's second line.
  const openings = lines.flatMap((line, at) => {
    const next = lines[at + 1] ?? '';
    return begins.test(line) ? [begins.test(next) ? line : `${line}\n${next}`] : [];
  });
  const shareFitting = (source: string): number => {
    const regex = new RegExp(source);
    return shareOf(firsts, (line) => regex.test(line));
  };

  let match = start?.match ?? '^';
  const placed = (start ? PLACED_LEVELS : []).find((level) => {
    const words = groupsIn(firsts, match + level, 'level');
    // A program may have levels of its own, but a word in small letters could as well be a user's name.
    const couldBeLevels = words.every((word) => A_LEVEL.test(word) || /^([A-Z]+|System)$/.test(word));
    return (
      couldBeLevels &&
      words.filter((word) => A_LEVEL.test(word) || SHORT_LEVEL.test(word)).length >= 0.5 * firsts.length
    );
  });
  const isKlog = match.startsWith('^[IWEF]');
  // Without some process ids, the word before the colon could be anything, such as who is speaking.
  const isSyslog =
    start &&
    shareFitting(match + PROGRAM) >= 0.8 &&
    (start.formats?.[0] === 'syslog' || shareFitting(String.raw`\w\[\d+\]: `) >= 0.2);
  const part = placed ?? (isSyslog ? PROGRAM : undefined);
  if (part) match += shareFitting(match + part) === 1 ? part : `(?:${part})?`;
  if (isKlog) match = match.replace('[IWEF]', '(?<level>[IWEF])');
  const loose = placed || isKlog ? undefined : looseLevel(openings, start !== undefined);
  if (!start && !loose) return undefined;

  const isJoined = firsts.length < lines.length;
  const hasJson =
    !isJoined &&
    groupsIn(firsts, match + JSON_AT_END, 'json')
      .map(parseDocument)
      .filter(isObject).length >=
      NEARLY_ALL * firsts.length;
  const hasPairs = !hasJson && shareOf(firsts, (line) => logfmtKeys(line).length > 0) >= NEARLY_ALL;
  if (hasJson) match += JSON_AT_END;
  const regex = new RegExp(match);
  const rows = firsts.map((line) => {
    const { json = '', ...groups } = regex.exec(line)?.groups ?? {};
    const own = [...(hasJson ? leavesOf(parseDocument(json)) : hasPairs ? logfmtRow(line) : [])];
    return new Map([...own, ...Object.entries(groups).filter(([, text]) => text !== undefined)]);
  });
  const hasLevel = rows.some((row) => row.has('level'));
  const fields = loose && !hasLevel ? { level: `line.match(${String(loose)})?.[0] ?? 'none'` } : undefined;
  if (fields) rows.forEach((row, at) => row.set('level', loose?.exec(openings[at] ?? '')?.[0] ?? 'none'));
  const format = start?.formats && formatOf(groupsIn(firsts, match, 'time'), [...start.formats]);
  const rules = rulesForEvents(tableOf(rows), {
    multiline:
      (isJoined || sample.lines.length > lines.length + 1) && start ? { start: start.regex } : undefined,
    // What a program writes as it starts, above its first time, is a record too.
    match: match === '^' ? undefined : begins.test(lines[0] ?? '') ? match : `${match}|^`,
    format: hasJson ? 'json' : hasPairs ? 'logfmt' : undefined,
    parse: hasJson ? 'json' : undefined,
    time: format ? { field: 'time', format } : undefined,
    fields,
  });
  if (hasJson) return rules;
  // Where most records have no level, their words have to say what happened.
  const isUnsorted = shareOf(rows, (row) => (row.get('level') ?? 'none') === 'none') > 0.5;
  const byWords = isUnsorted ? [eventCount(openings) ?? [], PROBLEMS].flat() : [];
  return { ...rules, metrics: [...rules.metrics, ...byWords, ...(hasPairs ? [] : phraseMetrics(firsts))] };
}

/** With no time, only a level on most lines shows that this is a log. In any case, plain words must be on most. */
function looseLevel(lines: readonly string[], hasTime: boolean): RegExp | undefined {
  const scored = LOOSE_LEVELS.map((regex, at) => {
    const share = shareOf(lines, (line) => regex.test(line));
    const isPlainWord = at === LOOSE_LEVELS.length - 1;
    return { regex, share: share >= (isPlainWord ? 0.8 : hasTime ? 0.02 : 0.4) ? share * (1 - at / 10) : 0 };
  });
  return bestOf(
    scored.filter(({ share }) => share > 0),
    ({ share }) => share,
  )?.regex;
}
