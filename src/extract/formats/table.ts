import * as z from 'zod/mini';
import { count } from '../../model/shape.js';
import { skipBlanks, skipWord, type Fields } from '../fields/fields.js';
import { compilePattern } from '../fields/pattern.js';
import type { ExtractionSpec } from '../spec/spec.js';

const tableState = z.object({
  /** The columns of the table that the input is in, or null between tables. */
  columns: z.nullable(z.readonly(z.array(z.string()))),
  rowsToSkip: count,
  /** This includes the table that the input is in. */
  tablesToSkip: count,
  /** The columns of the file before a rotation, until this one shows whether it has a header of its own. */
  inherited: z.optional(z.readonly(z.array(z.string()))),
  /** Which part of a Nagios plugin's output follows, once its first line has passed. */
  plugin: z.optional(z.enum(['text', 'data'])),
});

/** Where an input stands among its tables. It is replaced, never changed, and survives JSON. */
export type TableState = Readonly<z.infer<typeof tableState>>;

export const IS_HEADER = 'it is a header';
export const IS_BLANK = 'it is blank';
export const NO_HEADER = 'no header has started a table';
/** Its names are saved with every position. */
const MAX_HEADER_LENGTH = 64 * 1024;

/** Gives undefined for a record that should be read, and changes nothing. */
export type TableWalker = (record: string, table: TableState) => TableStep | undefined;

/** What a record that is not a row does instead. */
export interface TableStep {
  readonly table: TableState;
  /** Absent if it is a row after all. */
  readonly reason?: string;
}

/** `previous` is the state at the end of the file before a rotation, whose writer may print no new header. */
export function tableAtStart(spec: ExtractionSpec, previous?: unknown): TableState {
  const { header, format, columns, skip } = spec;
  const hasHeader = header !== undefined || (format === 'csv' && !columns);
  const tablesToSkip = skip?.tables ?? 0;
  const startsInside = !hasHeader && tablesToSkip === 0;
  const table = { columns: startsInside ? (columns ?? []) : null, rowsToSkip: skip?.rows ?? 0, tablesToSkip };
  const before = hasHeader ? tableState.safeParse(previous).data : undefined;
  const inherited = before?.columns ?? before?.inherited;
  return inherited ? { ...table, inherited: columns ?? inherited } : table;
}

/** The state in `saved` if it is one, else the best guess for the middle of a file. */
export function tableMidway(spec: ExtractionSpec, saved: unknown): TableState {
  const table = tableState.safeParse(saved).data;
  if (table) return { ...table, columns: table.columns && (spec.columns ?? table.columns) };
  return { columns: spec.columns ?? null, rowsToSkip: 0, tablesToSkip: 0 };
}

/** Follows headers, blank lines and `skip`. */
export function tableWalker(spec: ExtractionSpec): TableWalker {
  const header = spec.header === undefined ? undefined : compilePattern(spec.header);
  const hasTables = spec.format === 'columns';
  return (line, table) => {
    if (skipBlanks(line, 0) === line.length && (hasTables || table.rowsToSkip > 0)) {
      return { table: header || table.tablesToSkip > 0 ? leave(table) : table, reason: IS_BLANK };
    }
    if (header?.test(line)) return headerStep(line, spec.columns ?? wordsOf(line), table);
    // A shorter line is more likely a title above a header to come.
    if (table.inherited && wordsOf(line).length >= table.inherited.length) {
      return { table: { columns: table.inherited, rowsToSkip: 0, tablesToSkip: 0 } };
    }
    if (header && !table.columns) return { table, reason: NO_HEADER };
    if (table.tablesToSkip > 0) {
      return { table: { ...table, columns: table.columns ?? [] }, reason: 'skip passes over its table' };
    }
    return skipRow(table);
  };
}

export function wordsOf(line: string): string[] {
  return line.trim().split(/\s+/);
}

export function headerStep(line: string, columns: readonly string[], table: TableState): TableStep {
  if (line.length > MAX_HEADER_LENGTH) return { table: leave(table), reason: 'it is too long for a header' };
  return { table: { ...leave(table), columns, inherited: undefined }, reason: IS_HEADER };
}

export function skipRow(table: TableState): TableStep | undefined {
  if (table.rowsToSkip === 0) return undefined;
  return { table: { ...table, rowsToSkip: table.rowsToSkip - 1 }, reason: 'skip passes over it' };
}

function leave(table: TableState): TableState {
  return table.columns
    ? { ...table, columns: null, tablesToSkip: Math.max(0, table.tablesToSkip - 1) }
    : table;
}

/** Splits rows at blanks. The last column takes the rest, and a short row lacks the later fields. */
export function columnParser(
  wanted: readonly string[],
): (line: string, columns: readonly string[]) => Fields {
  let layout = { columns: [] as readonly string[], slots: [] as number[] };
  return (line, columns) => {
    if (columns !== layout.columns) layout = { columns, slots: slotsOf(columns, wanted) };
    const fields = wanted.map((): string | undefined => undefined);
    let at = skipBlanks(line, 0);
    for (let column = 0; column < layout.slots.length && at < line.length; column++) {
      const slot = layout.slots[column] ?? -1;
      const last = column === columns.length - 1;
      const end = last ? line.length : skipWord(line, at);
      if (slot >= 0) fields[slot] = last ? line.slice(at).trimEnd() : line.slice(at, end);
      at = skipBlanks(line, end);
    }
    return fields;
  };
}

/** For each column up to the last one wanted, its place in `wanted` or -1. Of two with one name, the first counts. */
function slotsOf(columns: readonly string[], wanted: readonly string[]): number[] {
  const positions = wanted.map((field) => columns.indexOf(field));
  return Array.from({ length: Math.max(-1, ...positions) + 1 }, (_, column) => positions.indexOf(column));
}
