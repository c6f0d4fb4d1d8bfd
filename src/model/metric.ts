export const TYPE_CODES = {
  i32: 0,
  u32: 1,
  i64: 2,
  u64: 3,
  float: 4,
  double: 5,
  string: 6,
  bytes: 7,
  event: 9,
  highres_event: 10,
} as const;
export type ValueType = keyof typeof TYPE_CODES;

export const SEMANTICS_CODES = { counter: 1, instant: 3, discrete: 4 } as const;
export type Semantics = keyof typeof SEMANTICS_CODES;

export interface Descriptor {
  readonly pmid: number;
  readonly type: ValueType;
  readonly indom: number;
  readonly semantics: Semantics;
  /** The packed word; see `parseUnits`. */
  readonly units: number;
}

export interface Instance {
  readonly id: number;
  readonly name: string;
}

/** The key that a table such as `TYPE_CODES` gives to `code`. */
export function nameOfCode<Name extends string>(
  table: Readonly<Record<Name, number>>,
  code: number,
): Name | undefined {
  return (Object.keys(table) as Name[]).find((name) => table[name] === code);
}

/** Dotted words, each a letter followed by letters, digits and underscores. */
export function isMetricName(name: string): boolean {
  return /^[A-Za-z]\w*(?:\.[A-Za-z]\w*)*$/.test(name);
}

/** The subtrees that hold a name: `a.b.c` gives `a` and `a.b`. */
export function prefixesOf(name: string): string[] {
  const parts = name.split('.');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('.'));
}
