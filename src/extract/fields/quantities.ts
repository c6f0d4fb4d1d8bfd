import { parseUnits, type UnitsName } from '../../model/units.js';

/** So many seconds or bytes, as a factor and a power of ten. Apart, they keep 1.1s at exactly 1100 ms. */
type Size = readonly [factor: number, power: number];

const ONE: Size = [1, 0];
const DIGITS = String.raw`\d+(?:\.\d+)?|\.\d+`;
const TIME_PART = new RegExp(String.raw`(${DIGITS}) ?([a-zµμ]+) ?`, 'gy');
const CLOCK = /^(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$/;
const SIZE = new RegExp(String.raw`^([+-]?(?:${DIGITS})) ?(?:([kmgtpKMGTP])(i?B?)|B|[Bb]ytes?)$`);
/** No quantity is longer, and a longer run of digits is no finite number. */
const MAX_LENGTH = 64;

const TIME_WORDS = new Map(
  (
    [
      ['ns nsec nanosecond nanoseconds', [1, -9]],
      ['us µs μs usec microsecond microseconds', [1, -6]],
      ['ms msec msecs millisecond milliseconds', [1, -3]],
      ['s sec secs second seconds', ONE],
      ['m min mins minute minutes', [60, 0]],
      ['h hr hour hours', [3600, 0]],
      ['d day days', [86_400, 0]],
      ['w week weeks', [604_800, 0]],
    ] as const
  ).flatMap(([words, size]) => words.split(' ').map((word): [string, Size] => [word, size])),
);
const TIME_UNITS = ['nsec', 'usec', 'msec', 'sec', 'min', 'hour'] as const;
const SPACE_UNITS = ['byte', 'Kbyte', 'Mbyte', 'Gbyte', 'Tbyte'] as const;

function convert(digits: string, [factor, power]: Size, [toFactor, toPower]: Size): number {
  return (Number(`${digits}e${power - toPower}`) * factor) / toFactor;
}

/** Reads `250ms`, `1m30s` or `01:02:03`, in seconds unless told. `02:03` could be hours or minutes, so it is no time. */
export function parseTime(written: string, unit = ONE): number | undefined {
  const trimmed = written.trim();
  if (trimmed.length < 2 || trimmed.length > MAX_LENGTH) return undefined;
  const text = trimmed
    .replace(/^[+-]/, '')
    .replace(CLOCK, (_, d: string = '0', h: string, m: string, s: string) => `${d}d${h}h${m}m${s}s`);
  let total = 0;
  let length = 0;
  for (const [part, digits = '', word = ''] of text.matchAll(TIME_PART)) {
    const size = TIME_WORDS.get(word);
    if (!size) return undefined;
    total += convert(digits, size, unit);
    length += part.length;
  }
  return length < text.length ? undefined : trimmed.startsWith('-') ? -total : total;
}

/** Reads `1.5G`, `512 KiB` or `10MB`, in bytes unless told. */
export function parseSize(written: string, unit = ONE): number | undefined {
  const text = written.trim();
  const [, digits, prefix, ending] = (text.length <= MAX_LENGTH && SIZE.exec(text)) || [];
  if (!digits) return undefined;
  const step = prefix ? 'kmgtp'.indexOf(prefix.toLowerCase()) + 1 : 0;
  return convert(digits, ending === 'B' && prefix !== 'K' ? [1, 3 * step] : [1024 ** step, 0], unit);
}

/** Reads times or sizes into a metric's `unit`, if that is one of either. */
export function quantityParser(unit = 'none'): ((text: string) => number | undefined) | undefined {
  const packed = parseUnits(unit);
  const is = (name: UnitsName): boolean => parseUnits(name) === packed;
  const time = TIME_WORDS.get(TIME_UNITS.find(is) ?? '');
  if (time) return (text) => parseTime(text, time);
  const step = SPACE_UNITS.findIndex((name) => is(name) || is(`${name}/sec`));
  if (step < 0) return undefined;
  const size: Size = [1024 ** step, 0];
  return (text) => parseSize(unit.includes('/') ? text.replace(/\/s(ec)?$/, '') : text, size);
}
