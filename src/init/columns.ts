import { isUsableField, wordsIn } from './names.js';

const MAX_COLUMNS = 500;
/** No label, number or time is longer, and long values would slow every test of them. */
const MAX_VALUE_LENGTH = 200;
const PLACEHOLDER = /^(-+|\?|null|nil|none|n\/a|nan|unlimited|)$/i;

/** It stands for no value. */
export const isPlaceholder = (text: string): boolean => PLACEHOLDER.test(text);

/** One field, through all the rows of a sample. */
export interface Column {
  readonly name: string;
  /** What the rules call it, which is nearly always its name. */
  readonly field: string;
  readonly words: readonly string[];
  /** From the rows that have the field. */
  readonly values: readonly string[];
  /** Without those that stand for nothing, such as `-`. */
  readonly given: readonly string[];
}

export interface Table {
  readonly rows: number;
  readonly columns: readonly Column[];
}

export type Row = Iterable<readonly [name: string, text: string | undefined]>;

export function columnOf(name: string, values: readonly string[]): Column {
  const given = values.filter((text) => !isPlaceholder(text));
  return { name, field: name, words: wordsIn(name), values, given };
}

export function tableOf(rows: readonly Row[]): Table {
  const byName = new Map<string, string[]>();
  for (const row of rows) {
    for (const [name, text] of row) {
      if (text === undefined) continue;
      if (!byName.has(name) && byName.size < MAX_COLUMNS && isUsableField(name)) byName.set(name, []);
      byName.get(name)?.push(text.slice(0, MAX_VALUE_LENGTH));
    }
  }
  return { rows: rows.length, columns: Array.from(byName, ([name, values]) => columnOf(name, values)) };
}

export const rowOf = (names: readonly string[], cells: readonly (string | undefined)[]): Row =>
  names.map((name, at) => [name, cells[at]]);

/** The names of a table that has no header. */
export const numberedNames = (count: number): string[] =>
  Array.from({ length: count }, (_, at) => `column${at + 1}`);

export const isNumbered = ({ name }: Column): boolean => /^column\d+$/.test(name);

export const distinctIn = ({ values }: Column): number => new Set(values).size;

/** A test for any of these words. */
export function anyOf(list: string): (word: string | undefined) => boolean {
  const words = new Set<string | undefined>(list.trim().split(/\s+/));
  return (word) => words.has(word);
}
