// A report describes one thing in many lines, so it is one record, as a JSON document is. Each number in it is a gauge.
import { columnOf } from '../columns.js';
import { gaugesBelow, gaugesIn, pairIn, readingCommas, withoutRepeats } from '../gauges.js';
import { isPublicText, keyColumn, privateRows } from '../labels.js';
import { isUsableField, labelName, literal } from '../names.js';
import type { MetricDraft, Rules } from '../rules.js';
import { shareOf, type Sample } from '../sample.js';

/** With more keys than this, they become a label rather than a metric each. */
const MAX_NAMED = 80;
const MAX_GAUGES = 150;
const MAX_LINES = 300;
const MAX_WORDS_BEFORE_NAME = 6;
const HEADING = /^([A-Za-z][\w ()-]{0,40}):\s*$/;
/** It starts a table of two columns that is really a list of keys. */
const KEY_AND_VALUE = /^\s*\w*(name|key|variable)\s+value\s*$/i;
/** As in `2: eth0: <UP>` and `eth0: flags=1`. */
const LEADING_NAME = /^(\d+: )?\S+:(?= \S)/;

const isIndented = (line: string): boolean => /^\s/.test(line);

/** The gauges of each line. One that is indented below a heading is sought below that heading. */
function gaugesByLine(lines: readonly string[]): MetricDraft[][] {
  let heading: string | undefined;
  return lines.slice(0, MAX_LINES).map((line, at) => {
    if (!isIndented(line)) heading = HEADING.exec(line)?.[1];
    const gauges = [...gaugesIn(line), ...gaugesBelow(lines[at - 1] ?? '', line)];
    const section = heading !== undefined && isPublicText(heading) ? heading : undefined;
    return gauges.map(({ name, match = '', ...rest }) => ({
      ...rest,
      name: section ? `${section} ${name}` : name,
      match: section ? `^${literal(section)}:.*?${match}` : match,
    }));
  });
}

/** For a record of several lines, in which `^` has to find each of them. */
const forRecord = (lines: readonly string[]): MetricDraft[] =>
  readingCommas(lines, withoutRepeats(gaugesByLine(lines).flat()))
    .slice(0, MAX_GAUGES)
    .map((gauge) => ({ ...gauge, match: gauge.match?.replace(/^\^/, '(?m)^') }));

function labelledGauges(between: string, hasSizes: boolean, hasRepeats: boolean): MetricDraft[] {
  const pair = String.raw`^\s*(?<name>[A-Za-z_][\w.\/()-]*(?: [\w.\/()-]+){0,4})${between}(?<number>-?\d+(?:\.\d+)?)`;
  const gauge = (name: string, ending: string): MetricDraft => ({
    name,
    type: 'gauge',
    each: `matches(line, /${pair}${ending}$/m)`,
    value: 'number',
    aggregate: hasRepeats ? 'sum' : undefined,
    by: ['name'],
  });
  return [gauge('value', ' *'), ...(hasSizes ? [{ ...gauge('size', ' kB'), unit: 'Kbyte' }] : [])];
}

/** `key: value`, `key = value` or `key value`, one to a line. */
export function pairs({ filled, kind }: Sample): Rules | undefined {
  const lines = filled.filter((line) => !line.startsWith('#') && !KEY_AND_VALUE.test(line));
  const found = lines.flatMap((line) => pairIn(line) ?? []);
  const numeric = found.filter(({ quantity }) => quantity);
  if (numeric.length === 0 || numeric.length < 0.15 * lines.length) return undefined;
  // With only blanks between them, text is not known for a pair. And under a header, the keys could be people.
  const isList = numeric.every(({ between }) => between.endsWith('+'))
    ? KEY_AND_VALUE.test(filled[0] ?? '') ||
      ((pairIn(lines[0] ?? '') ?? HEADING.test(lines[0] ?? '')) && numeric.length >= 0.4 * lines.length)
    : found.length >= 0.7 * lines.length;
  // As in /proc/net/snmp, where a key begins both a header and its row.
  const hasTables = /^(\w+:) [A-Z]\w* [A-Z].*\n\1 [\d -]+$/m.test(lines.join('\n'));
  if (!isList || hasTables) return undefined;

  const keys = [...new Set(numeric.map(({ key }) => key))];
  const isState = kind === 'run' || (kind === 'file' && keys.length > numeric.length / 2);
  if (!isState) {
    const metrics = withoutRepeats(lines.flatMap(gaugesIn)).slice(0, MAX_NAMED);
    return metrics.length > 0 ? { keys: {}, metrics, isState } : undefined;
  }
  const hasSizes = numeric.some(({ quantity }) => quantity?.[2] === ' kB');
  const metrics =
    keys.length > MAX_NAMED && keys.every(isPublicText)
      ? labelledGauges(numeric[0]?.between ?? '', hasSizes, numeric.length > 1.5 * keys.length)
      : forRecord(lines);
  return metrics.length > 0 ? { keys: { multiline: 'all' }, metrics, isState } : undefined;
}

/** Lines in which words name the numbers beside them, as `uptime` prints. */
export function summary({ filled, kind }: Sample): Rules | undefined {
  if (kind !== 'run' || filled.length > MAX_LINES) return undefined;
  const { length } = gaugesByLine(filled).filter((gauges) => gauges.length > 0);
  // Prose has a number here and there too, but seldom after a colon.
  const isReport =
    length >= 0.4 * filled.filter((line) => !HEADING.test(line)).length ||
    [...filled.join('\n').matchAll(/\w: +\d+(\.\d+)?(\s|$)/g)].length > 1;
  return isReport && length > 0
    ? { keys: { multiline: 'all' }, metrics: forRecord(filled), isState: true }
    : undefined;
}

/** A report for each of several things. Each begins with the same key, or with a line that is not indented. */
export function stanzas({ filled: all, kind }: Sample): Rules | undefined {
  const hasTitle = LEADING_NAME.test(all[1] ?? '') && isIndented(all[2] ?? '') && !/\d/.test(all[0] ?? '');
  const filled = all.slice(Number(hasTitle));
  const [first = ''] = filled;
  if (kind !== 'run' || isIndented(first)) return undefined;
  const pair = shareOf(filled, isIndented) < 0.5 ? pairIn(first) : undefined;
  if (pair && !isUsableField(pair.key)) return undefined;
  const start = pair ? `^${literal(pair.key)}${pair.between}` : String.raw`^\S`;
  const starts = new RegExp(start);
  const blocks: string[][] = [];
  for (const line of filled) {
    if (starts.test(line)) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  if (blocks.some((block) => block.length < 2) || (blocks.length < 2 && (pair ?? !LEADING_NAME.test(first))))
    return undefined;
  const [own = [], next = own] = blocks
    .slice(0, 2)
    .map(([head = '', ...rest]) => forRecord([head.replace(LEADING_NAME, ' '), ...rest]));
  if (shareOf(own, ({ name }) => next.some((gauge) => gauge.name === name)) < 0.6) return undefined;

  const label = pair ? labelName(pair.key) : 'name';
  const places = pair
    ? [`${start}(?<${label}>[^\\n]+)`]
    : Array.from(
        { length: MAX_WORDS_BEFORE_NAME },
        (_, at) => String.raw`^${at > 0 ? String.raw`(?:\S+ +){${at}}` : ''}(?<name>[^\s:@]+)`,
      );
  const [place] = places.flatMap((match) => {
    const names = blocks.map(([head = '']) => new RegExp(match).exec(head)?.[1] ?? '');
    const key = keyColumn({ rows: names.length, columns: [columnOf(label, names)] }, names.length);
    return key ? [{ match, keys: { by: [label], unless: privateRows(key) } }] : [];
  });
  return {
    keys: { multiline: { start }, skip: hasTitle ? { rows: 1 } : undefined, match: place?.match },
    metrics: own.map((gauge) => ({ ...gauge, ...(place?.keys ?? { aggregate: 'sum' }) })),
    isState: true,
  };
}
