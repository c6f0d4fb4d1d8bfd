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
});

/** Where an input stands among its tables. It is replaced, never changed, and survives JSON. */
export type TableState = Readonly<z.infer<typeof tableState>>;

/** What a line that is not a row does instead. */
export interface TableStep {
  readonly table: TableState;
  /** Absent if it is a row after all. */
  readonly reason?: string;
}

/** `previous` is the state at the end of the file before a rotation, whose writer may print no new header. */
export function tableAtStart({ header, columns, skip }: ExtractionSpec, previous?: unknown): TableState {
  const tablesToSkip = skip?.tables ?? 0;
  const startsInside = header === undefined && tablesToSkip === 0;
  const table = { columns: startsInside ? (columns ?? []) : null, rowsToSkip: skip?.rows ?? 0, tablesToSkip };
  const before = header === undefined ? undefined : tableState.safeParse(previous).data;
  const inherited = before?.columns ?? before?.inherited;
  return inherited ? { ...table, inherited: columns ?? inherited } : table;
}

/** The state in `saved` if it is one, else the best guess for the middle of a file. */
export function tableMidway(spec: ExtractionSpec, saved: unknown): TableState {
  const table = tableState.safeParse(saved).data;
  if (table) return { ...table, columns: table.columns && (spec.columns ?? table.columns) };
  return { columns: spec.columns ?? null, rowsToSkip: 0, tablesToSkip: 0 };
}

/** Follows headers, blank lines and `skip`. The result gives undefined for a row that should be read. */
export function tableWalker(
  spec: ExtractionSpec,
): (line: string, table: TableState) => TableStep | undefined {
  const header = spec.header === undefined ? undefined : compilePattern(spec.header);
  const hasTables = spec.format === 'columns';
  return (line, table) => {
    if (skipBlanks(line, 0) === line.length && (hasTables || table.rowsToSkip > 0)) {
      return { table: header || table.tablesToSkip > 0 ? leave(table) : table, reason: 'it is blank' };
    }
    if (header?.test(line)) {
      const columns = spec.columns ?? line.trim().split(/\s+/);
      return { table: { ...leave(table), columns, inherited: undefined }, reason: 'it is a header' };
    }
    // A shorter line is more likely a title above a header to come.
    if (table.inherited && line.trim().split(/\s+/).length >= table.inherited.length) {
      return { table: { columns: table.inherited, rowsToSkip: 0, tablesToSkip: 0 } };
    }
    if (header && !table.columns) return { table, reason: 'no header has started a table' };
    if (table.tablesToSkip > 0) {
      return { table: { ...table, columns: table.columns ?? [] }, reason: 'skip passes over its table' };
    }
    if (table.rowsToSkip === 0) return undefined;
    return { table: { ...table, rowsToSkip: table.rowsToSkip - 1 }, reason: 'skip passes over it' };
  };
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
