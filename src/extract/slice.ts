import { Column } from './column.js';
import type { Amount } from './numbers.js';
import type { TableState } from './table.js';

/** What one line gives one metric. */
export interface Observation {
  /** The metric's position in the spec. */
  readonly metric: number;
  readonly key: string;
  /** A string is the text of a value that is not a number, and so is skipped. */
  readonly value: Amount | string;
}

/** All that one line says. Reading a line changes nothing; `Extractor.apply` does. */
export interface Reading {
  /** Its place in its slice. */
  readonly index: number;
  /** Empty for a line that is over the limit. */
  readonly line: string;
  /** The text of the `time` field, if the spec names one and the line has it. */
  readonly time: string | undefined;
  readonly observations: readonly Observation[];
  /** Why the line reached no metric, if that was settled before any metric saw it. */
  readonly reason: string | undefined;
  /** It was too long, or a regex took too long on it. */
  readonly abandoned: boolean;
  /** The stream's state after this line. */
  readonly table: TableState;
}

/** Says whether to keep a line's `Reading`. It may be cut off, so it must change nothing. */
export type ReadingFilter = (reason: string | undefined, fedAMetric: boolean) => boolean;

type Details = Omit<Reading, 'observations' | 'abandoned'>;

/** These bound a slice's memory, and the time to count it. A cell is what one line gives one metric. */
const MAX_LINES = 8192;
const MAX_READINGS = 1024;
const MAX_CELLS = 32_768;

let cells = { doubles: new Float64Array(0), labelIds: new Uint16Array(0) };
/** The size of the first so many lines. */
const sizes = new Float64Array(MAX_LINES + 1);

/**
 * What some consecutive lines say, in columns: an object for every line and observation would cost more than the
 * regex. Filling it may be cut off anywhere, so a line is in it only once `lines` says so. All slices share their
 * storage, so each lasts only until the next is made.
 */
export class Slice {
  lines = 0;
  readonly columns: readonly Column[];
  #capacity: number;
  /** The stream's state before and after the latest line that changed it. */
  #change: { readonly line: number; readonly before: TableState; readonly after: TableState };
  readonly #abandoned = new Set<number>();
  readonly #details: Details[] = [];

  constructor(
    metrics: number,
    mostLines: number,
    table: TableState,
    private readonly wants?: ReadingFilter,
  ) {
    const capacity = Math.min(mostLines, MAX_LINES, Math.ceil(MAX_CELLS / metrics));
    const room = MAX_CELLS + metrics;
    if (cells.doubles.length < room)
      cells = { doubles: new Float64Array(room), labelIds: new Uint16Array(room) };
    const { doubles, labelIds } = cells;
    this.columns = Array.from({ length: metrics }, (_, metric) => {
      const [start, end] = [metric * capacity, (metric + 1) * capacity];
      return new Column(doubles.subarray(start, end).fill(NaN), labelIds.subarray(start, end).fill(0));
    });
    this.#capacity = capacity;
    this.#change = { line: -1, before: table, after: table };
  }

  get isFull(): boolean {
    return this.lines === this.#capacity;
  }

  get bytes(): number {
    return sizes[this.lines] as number;
  }

  get table(): TableState {
    const { line, before, after } = this.#change;
    return line < this.lines ? after : before;
  }

  /** `table` is the stream's state after the line, and `bytes` is its size with its newline. */
  endLine(line: string, table: TableState, bytes: number, reason?: string, time?: string): void {
    const index = this.lines;
    sizes[index + 1] = this.bytes + bytes;
    if (table !== this.#change.after) this.#change = { line: index, before: this.table, after: table };
    if (this.wants?.(reason, this.#fedAMetric(index))) {
      if (this.#details.push({ index, line, time, reason, table }) >= MAX_READINGS)
        this.#capacity = index + 1;
    }
    this.lines = index + 1;
  }

  /** Ends the line that is being read, without what it has given so far. */
  abandonLine(line: string, bytes: number, reason: string): void {
    for (const column of this.columns) {
      column.doubles[this.lines] = NaN;
      column.others.delete(this.lines);
    }
    if (this.#details.at(-1)?.index === this.lines) this.#details.pop();
    this.#abandoned.add(this.lines);
    this.endLine(line, this.table, bytes, reason);
  }

  get abandonedLines(): number {
    // The last may have been cut off before it ended.
    return this.#abandoned.size - Number(this.#abandoned.has(this.lines));
  }

  /** Of the lines that the filter wanted. */
  readings(): Reading[] {
    const ended = this.#details.filter(({ index }) => index < this.lines);
    return ended.map(({ index, line, time, reason, table }) => {
      const observations: Observation[] = [];
      this.columns.forEach((column, metric) => {
        const value = column.valueAt(index);
        if (value !== undefined) observations.push({ metric, key: column.keyAt(index), value });
      });
      return { index, line, time, observations, reason, abandoned: this.#abandoned.has(index), table };
    });
  }

  #fedAMetric(line: number): boolean {
    for (const { doubles, others } of this.columns) {
      if (!Number.isNaN(doubles[line]) || typeof others.get(line) === 'bigint') return true;
    }
    return false;
  }
}
