import { parseNumber } from '../extract/fields/numbers.js';
import { parseSize, parseTime } from '../extract/fields/quantities.js';
import { anyOf, type Column } from './columns.js';
import type { MetricDraft } from './rules.js';
import { shareOf } from './sample.js';
import { epochFormat } from './times.js';

const MIN_NUMBER_SHARE = 0.6;
const MAX_DECADES = 8;
const BARE = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?%?$/i;
/** It can be read in two ways. A metric is still made, whose report then gives the rule for each. */
const WITH_COMMAS = /^[+-]?\d[\d.]*,[\d,.]*\d%?$/;

const byWord = (lists: Record<string, string>): Map<string, string> =>
  new Map(
    Object.entries(lists).flatMap(([unit, words]) => words.split(' ').map((word) => [word, unit] as const)),
  );
const SIZE_UNITS = byWord({
  byte: 'bytes byte octets',
  Kbyte: 'kb kib kbytes kilobytes',
  Mbyte: 'mb mib mbytes megabytes',
  Gbyte: 'gb gib gbytes gigabytes',
});
const TIME_UNITS = byWord({
  nsec: 'ns nsec nanos nanoseconds',
  usec: 'usec micros microseconds',
  msec: 'ms msec msecs millis milliseconds',
  sec: 'sec secs seconds',
  min: 'mins minutes',
  hour: 'hours',
});
/** Only at the end of a longer name. Alone, `us` is vmstat's time in user mode. */
const SHORT_TIME_UNITS = byWord({ usec: 'us', sec: 's' });
const SECONDS_IN: Readonly<Record<string, number>> = {
  nsec: 1e-9,
  usec: 1e-6,
  msec: 1e-3,
  min: 60,
  hour: 3600,
};

const isSizeWord = anyOf('size length len');
const isMemoryWord = anyOf('size mem memory swap swpd free used buff cache');
const isDurationWord = anyOf(
  'duration latency elapsed took time runtime delay wait rtt responsetime uptime etime',
);
/** Numbers that name something, or that are about a person, rather than measure something. */
const isNamingWord = anyOf(`
  id uid gid pid ppid tid tgid sid euid auid port line lineno num no number version v code status seq sequence year
  month day date timestamp ts epoch zip postcode phone ssn card pin account user lat lon latitude longitude index ifindex
  list session loginuid txid position offset inode level priority facility thread token secret password key cpu core node gpu
  processor major minor umask perms family model stepping revision ttl device peer process fd identifier addr ver`);
/** As ps, top and lsns print them. */
const NAMING_HEADER = /^(PRI?|NI|NS|PSR|SOCKET)$/;

export interface Measure {
  readonly column: Column;
  readonly kind: 'size' | 'time' | 'plain';
  /** What a bare number counts in. */
  readonly unit?: string;
  readonly note?: MetricDraft['note'];
}

export const isNumber = (text: string): boolean =>
  BARE.test(text) ||
  WITH_COMMAS.test(text) ||
  (/^[+-]?\.?\d[^:x]*$/.test(text) && parseNumber(text) !== undefined);

/** What a column's numbers measure, if they are numbers and measure anything. */
export function measureOf(column: Column): Measure | undefined {
  const { words, given, name } = column;
  const isNamedDuration = words.some(isDurationWord);
  // Under the name `time`, 01:02:03 is a time of day.
  const takesClock = isNamedDuration && words.at(-1) !== 'time';
  const numbers = given.filter((text) => isNumber(text) || (takesClock && parseTime(text) !== undefined));
  if (numbers.length === 0 || numbers.length < MIN_NUMBER_SHARE * given.length || epochFormat(column))
    return undefined;
  if (name.includes('%') || numbers[0]?.endsWith('%')) return { column, kind: 'plain' };
  const names =
    (isNamingWord(words.at(-1)) && !words.includes('per')) ||
    /(?<![aeio]|val|gr)id$/i.test(name) ||
    NAMING_HEADER.test(name);
  if (names) return undefined;

  const withUnits = numbers.filter((text) => !BARE.test(text) && !WITH_COMMAS.test(text));
  const named = unitInName(column);
  if (withUnits.length === 0) return named ?? guessedUnit(column, numbers);
  // Where memory is meant, 512m is no time.
  const isMemory = named?.kind === 'size' || words.some(isMemoryWord);
  const isTime = (text: string): boolean =>
    parseTime(text) !== undefined && !(isMemory && /^[\d.]+m$/.test(text));
  const kind = shareOf(withUnits, isTime) > 0.9 ? 'time' : 'size';
  if (kind === 'size' && !withUnits.some((text) => parseSize(text) !== undefined)) return undefined;
  return named?.kind === kind ? named : { column, kind, unit: kind === 'time' ? 'sec' : 'byte' };
}

function unitInName(column: Column): Measure | undefined {
  const { name, words } = column;
  // As ps, top and sar print them.
  if (/^(RSS|VSZ|RES|VIRT|SHR|kb[a-z]{4,})$/.test(name)) return { column, kind: 'size', unit: 'Kbyte' };
  const size = words.map((word) => SIZE_UNITS.get(word)).findLast(Boolean);
  if (/\/s(ec)?$|per_?sec(ond)?$/i.test(name))
    return { column, kind: 'plain', unit: `${size ?? 'count'}/sec` };
  if (size) return { column, kind: 'size', unit: size };
  const short = words.length > 1 ? SHORT_TIME_UNITS.get(words.at(-1) ?? '') : undefined;
  const time = words.map((word) => TIME_UNITS.get(word)).findLast(Boolean) ?? short;
  return time ? { column, kind: 'time', unit: time } : undefined;
}

function guessedUnit(column: Column, numbers: readonly string[]): Measure {
  const { words } = column;
  if (isSizeWord(words.at(-1)) && !words.some(anyOf('queue batch pool page sample')))
    return { column, kind: 'size', unit: 'byte', note: 'bytes' };
  if (!isDurationWord(words.at(-1))) return { column, kind: 'plain' };
  // nginx's own names, and small fractions, mean seconds.
  const isNginx = /^(request|upstream_\w+)_time$/.test(column.name);
  if (isNginx || words.at(-1) === 'uptime') return { column, kind: 'time', unit: 'sec' };
  const isSmall =
    numbers.some((text) => text.includes('.')) && shareOf(numbers, (text) => Number(text) < 10) > 0.8;
  return isSmall
    ? { column, kind: 'time', unit: 'sec', note: 'seconds' }
    : { column, kind: 'time', unit: 'msec', note: 'milliseconds' };
}

/** The keys that read a measure. Times are in seconds if their unit is a guess or `inSeconds` asks. */
export function valueKeys({ column, unit, note }: Measure, inSeconds = false): Omit<MetricDraft, 'type'> {
  const { name, field, values } = column;
  const scale = inSeconds || note ? SECONDS_IN[unit ?? ''] : undefined;
  const hasOthers = values.some((text) => !/\d/.test(text));
  return {
    name,
    value: field,
    scale,
    unit: scale ? 'sec' : unit,
    when: hasOthers ? { [field]: String.raw`-?\.?\d.*` } : undefined,
    note,
  };
}

/** A histogram of a size or a time, whose bounds span the sample and leave room above it. */
export function histogramOf(measure: Measure): MetricDraft {
  const isTime = measure.kind === 'time';
  const keys = valueKeys(measure, isTime);
  const amounts = measure.column.given
    .map((text) => (BARE.test(text) ? parseFloat(text) * (keys.scale ?? 1) : (parseNumber(text) ?? 0)))
    .filter((amount) => amount > 0 && Number.isFinite(amount))
    .sort((a, b) => a - b);
  const power = (share: number): number =>
    Math.max(
      -9,
      Math.min(15, Math.floor(Math.log10(amounts[Math.floor(share * (amounts.length - 1))] ?? 1))),
    );
  const highest = power(amounts.length < 100 ? 1 : 0.99) + 1;
  const lowest = Math.max(power(0.05), highest - MAX_DECADES);
  const steps = highest - lowest <= 3 ? [1, 2.5, 5] : highest - lowest <= 5 ? [1, 3] : [1];
  const powers = Array.from({ length: highest - lowest }, (_, at) => lowest + at);
  const buckets = [...powers.flatMap((at) => steps.map((step) => `${step}e${at}`)), `1e${highest}`].map(
    Number,
  );
  // The unit leaves the name, since the histogram is in seconds.
  const words = measure.column.words.filter((word) => !TIME_UNITS.has(word) && !SHORT_TIME_UNITS.has(word));
  const name = isTime ? words.join(' ') || 'duration' : `${keys.name} each`;
  return { ...keys, name, type: 'histogram', buckets };
}
