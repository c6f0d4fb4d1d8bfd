import { isObject, parseDocument } from '../../extract/formats/json.js';
import { logfmtKeys } from '../../extract/formats/logfmt.js';
import { tableOf } from '../columns.js';
import { A_LEVEL, LEVELS } from '../labels.js';
import { eventCount, phraseMetrics, PROBLEMS } from '../messages.js';
import { rulesForEvents } from '../metrics.js';
import type { Rules } from '../rules.js';
import { bestOf, groupsIn, shareOf, type Sample } from '../sample.js';
import { LETTER, afterAnyDate, seldomDated, startOf, tagged, type Start } from '../starts.js';
import { formatOf } from '../times.js';
import { leavesOf } from './json.js';
import { logfmtRow } from './logfmt.js';

const MAX_LINE_LENGTH = 4096;
const NEARLY_ALL = 0.95;

const PROGRAM = String.raw` \S*[^\s:] (?<program>[A-Za-z(/][\w()./-]*)(?:\[\d+\])?:(?= |$)`;
const APP_NAME = String.raw` \S+ (?<program>[A-Za-z][\w./-]*) `;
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

const linesOf = ({ filled }: Sample): string[] => filled.map((line) => line.slice(0, MAX_LINE_LENGTH));

/** Lines of free text with a time, a level or both. */
export function text(sample: Sample): Rules | undefined {
  const lines = linesOf(sample);
  if (sample.kind !== 'run') return rulesForText(sample, startOf(lines) ?? afterAnyDate(lines));
  const start = startOf(lines);
  // A command's report may mention a few times. Its log would begin with one, or with one line of title.
  const isReport = start && !lines.slice(0, 2).some((line) => new RegExp(start.regex).test(line));
  return isReport ? undefined : rulesForText(sample, start);
}

/** A log with little to show that it is one, which is therefore tried last. */
export function looseText(sample: Sample): Rules | undefined {
  const lines = linesOf(sample);
  const start = sample.kind === 'run' ? undefined : (seldomDated(lines) ?? tagged(lines));
  return start && rulesForText(sample, start);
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
  const placed = (start && !start.match.includes(LETTER) ? PLACED_LEVELS : []).find((level) => {
    const words = groupsIn(firsts, match + level, 'level');
    // A program may have levels of its own, but a word in small letters could as well be a user's name.
    const couldBeLevels = words.every((word) => A_LEVEL.test(word) || /^([A-Z]+|System)$/.test(word));
    return (
      couldBeLevels &&
      words.filter((word) => A_LEVEL.test(word) || SHORT_LEVEL.test(word)).length >= 0.5 * firsts.length
    );
  });
  const hasLetter = start?.match.includes(LETTER);
  // Without some process ids, the word before the colon could be anything, such as who is speaking.
  const isSyslog =
    start &&
    shareFitting(match + PROGRAM) >= 0.8 &&
    (start.formats?.[0] === 'syslog' || shareFitting(String.raw`\w\[\d+\]: `) >= 0.2);
  const isRfc5424 = start && shareFitting(String.raw`^<\d+>1 `) >= NEARLY_ALL;
  const part = placed ?? (isRfc5424 ? APP_NAME : isSyslog ? PROGRAM : undefined);
  if (part) match += shareFitting(match + part) === 1 ? part : `(?:${part})?`;
  if (hasLetter) match = match.replace(LETTER, `(?<level>${LETTER})`);
  const loose = placed || hasLetter ? undefined : looseLevel(openings, start !== undefined);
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
  // What a program writes as it starts, above its first time, is a record too.
  const hasBanner = !begins.test(lines[0] ?? '');
  if (hasBanner) rows.push(new Map());
  const hasLevel = rows.some((row) => row.has('level'));
  const fields = loose && !hasLevel ? { level: `line.match(${String(loose)})?.[0] ?? 'none'` } : undefined;
  if (fields) rows.forEach((row, at) => row.set('level', loose?.exec(openings[at] ?? '')?.[0] ?? 'none'));
  const format = start?.formats && formatOf(groupsIn(firsts, match, 'time'), [...start.formats]);
  const rules = rulesForEvents(tableOf(rows), {
    multiline:
      (isJoined || sample.lines.length > lines.length + 1) && start ? { start: start.regex } : undefined,
    match: match === '^' ? undefined : hasBanner ? `${match}|^` : match,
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
