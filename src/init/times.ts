import { compileLogTime } from '../extract/fields/log-time.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import { anyOf, type Column } from './columns.js';
import { bestOf, shareOf } from './sample.js';

const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?`;
export const MONTHS = 'Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec';
const VALUES_TRIED = 200;
const MIN_SHARE = 0.9;
const EPOCH_DIGITS = new Map([
  [10, 'unix'],
  [13, 'unix_ms'],
  [16, 'unix_us'],
]);

const withFraction = (format: string): string[] => [
  format,
  format.replace('ss', 'ss.SSS'),
  format.replace('ss', 'ss,SSS'),
];

/** How times look within a line, and the formats that may read each. */
export const STAMPS: readonly (readonly [regex: string, formats: readonly string[]])[] = [
  [
    String.raw`\d{4}-\d\d-\d\d[T ] ?${CLOCK}(?: ?(?:Z|UTC|[+-]\d\d:?\d\d)\b)?`,
    ['iso8601', 'yyyy-MM-dd H:mm:ss'],
  ],
  [String.raw`\d{4}/\d\d/\d\d ${CLOCK}`, withFraction('yyyy/MM/dd HH:mm:ss')],
  [String.raw`\d{4}\.\d\d\.\d\d ${CLOCK}`, withFraction('yyyy.MM.dd HH:mm:ss')],
  [String.raw`\d\d/\w{3}/\d{4}[: ]${CLOCK}(?: [+-]\d{4})?`, ['clf', 'dd/MMM/yyyy HH:mm:ss']],
  [
    String.raw`\d\d[ -]\w{3}[ -]\d{4} ${CLOCK}`,
    ['dd MMM yyyy HH:mm:ss', 'dd-MMM-yyyy HH:mm:ss'].flatMap(withFraction),
  ],
  [String.raw`\w{3} \w{3} +\d+ ${CLOCK} \d{4}`, withFraction('EEE MMM d HH:mm:ss yyyy')],
  [String.raw`\w{3} \w{3} +\d+ ${CLOCK}`, withFraction('EEE MMM d HH:mm:ss')],
  [String.raw`\w{3} \d+, \d{4} ${CLOCK} [AP]M`, ['MMM d, yyyy h:mm:ss a']],
  [String.raw`\w{3} +\d+ ${CLOCK}`, ['syslog']],
  [String.raw`\d\d\.\d\d\.\d{4} ${CLOCK}`, withFraction('dd.MM.yyyy HH:mm:ss')],
  [String.raw`\d\d/\d\d/\d{4} ${CLOCK}`, ['dd/MM/yyyy HH:mm:ss', 'MM/dd/yyyy HH:mm:ss']],
  [String.raw`20\d{6} ${CLOCK}`, withFraction('yyyyMMdd HH:mm:ss')],
  [String.raw`\b\d{6} +${CLOCK}`, ['yyMMdd H:mm:ss']],
  [String.raw`(?<=^\[?)1\d{9}(?:\.\d+)?\b`, ['unix']],
  [String.raw`(?<=^[IWEF])\d{4} ${CLOCK}`, ['MMdd HH:mm:ss.SSS']],
];

const isTimeWord = anyOf('time timestamp ts t date datetime at asctime epoch when');

/** Undefined if no format reads the times, or if two read them differently, as they would 01/02/2024. */
export function formatOf(
  values: readonly string[],
  formats = STAMPS.flatMap(([, list]) => list),
): string | undefined {
  const step = Math.ceil(values.length / VALUES_TRIED);
  const tried = values.filter((_, at) => at % step === 0);
  const readings = formats
    .map((format) => ({ format, times: tried.map(compileLogTime(format, { timezone: 'UTC' })) }))
    .filter(({ times }) => shareOf(times, (time) => time !== undefined) >= MIN_SHARE);
  const [first] = readings;
  const differs = readings.some(({ times }) =>
    times.some((time, at) => time && first?.times[at] && time !== first.times[at]),
  );
  return differs ? undefined : first?.format;
}

/** Any large number could be one, so the name has to say so too. */
export function epochFormat({ words, given }: Column): string | undefined {
  if (!words.some(isTimeWord)) return undefined;
  const formatFor = (text: string): string | undefined =>
    EPOCH_DIGITS.get(/^([1-3]\d+)(?:\.\d+)?$/.exec(text)?.[1]?.length ?? 0);
  const format = formatFor(given[0] ?? '');
  return shareOf(given, (text) => formatFor(text) === format) >= MIN_SHARE ? format : undefined;
}

/** The field that says when each row was written. */
export function timeKey(columns: readonly Column[]): ExtractionSpec['time'] {
  const found = columns.flatMap((column) => {
    const hasClock = /\d:\d\d/.test(column.given[0] ?? '');
    const format = hasClock ? formatOf(column.given) : epochFormat(column);
    return format ? [{ column, format }] : [];
  });
  const best = bestOf(found, ({ column }) => column.given.length * (column.words.every(isTimeWord) ? 2 : 1));
  return best && { field: best.column.field, format: best.format };
}
