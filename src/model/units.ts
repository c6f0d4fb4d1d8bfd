/** Powers of space, time and count, and the scale of each. */
export interface Units {
  dimSpace: number;
  dimTime: number;
  dimCount: number;
  scaleSpace: number;
  scaleTime: number;
  scaleCount: number;
}

const SPACE = ['byte', 'Kbyte', 'Mbyte', 'Gbyte', 'Tbyte'] as const;
const TIME = ['nsec', 'usec', 'msec', 'sec', 'min', 'hour'] as const;
const DIMENSIONS = [
  { names: SPACE, power: 'dimSpace', scale: 'scaleSpace' },
  { names: TIME, power: 'dimTime', scale: 'scaleTime' },
  { names: ['count'], power: 'dimCount', scale: 'scaleCount' },
] as const;

// How pminfo prints the small times.
const ALIASES = new Map([
  ['nanosec', 'nsec'],
  ['microsec', 'usec'],
  ['millisec', 'msec'],
  ['second', 'sec'],
]);

type Unit = (typeof SPACE)[number] | (typeof TIME)[number] | 'count';
export type UnitsName = 'none' | Unit | `${Unit}/${Unit}`;

export function packUnits(units: Partial<Units>): number {
  const { dimSpace, dimTime, dimCount, scaleSpace, scaleTime, scaleCount } = units;
  const nibbles = [dimSpace, dimTime, dimCount, scaleSpace, scaleTime, scaleCount];
  return (nibbles.reduce<number>((word, nibble = 0) => (word << 4) | (nibble & 0xf), 0) << 8) >>> 0;
}

/** Packs `none`, a unit such as `Kbyte`, or a ratio such as `byte/sec`. Throws a RangeError for anything else. */
export function parseUnits(text: string): number {
  if (text.toLowerCase() === 'none') return 0;
  const [above = '', below, ...rest] = text.split('/');
  const units: Partial<Units> = {};
  if (rest.length === 0 && addUnit(units, above, 1) && (below === undefined || addUnit(units, below, -1))) {
    return packUnits(units);
  }
  const known = DIMENSIONS.flatMap(({ names }) => names).join(', ');
  throw new RangeError(`unknown unit "${text}": use none, one of ${known}, or a ratio such as byte/sec`);
}

/** The name of whatever `parseUnits` can pack. */
export function formatUnits(word: number): string {
  const nibble = (at: number): number => (word << (4 * at)) >> 28;
  const withPower = (power: number): string =>
    DIMENSIONS.flatMap(({ names }, at) => (nibble(at) === power ? (names[nibble(3 + at)] ?? []) : [])).join(
      ' ',
    );
  return [withPower(1), withPower(-1)].filter(Boolean).join('/') || 'none';
}

function addUnit(units: Partial<Units>, word: string, exponent: number): boolean {
  const singular = word.trim().toLowerCase().replace(/s$/, '');
  const wanted = ALIASES.get(singular) ?? singular;
  for (const { names, power, scale } of DIMENSIONS) {
    const index = names.findIndex((name) => name.toLowerCase() === wanted);
    if (index < 0 || units[power] !== undefined) continue;
    units[power] = exponent;
    units[scale] = index;
    return true;
  }
  return false;
}
