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

/** What each line gives one metric. */
export class Column {
  /** Empty for a metric with no labels. */
  readonly keys: string[];
  /** The values that are not doubles, by line. */
  readonly others = new Map<number, bigint | string>();

  /** `doubles` has NaN for each line that gives no double. */
  constructor(
    readonly doubles: Float64Array,
    hasLabels: boolean,
  ) {
    this.keys = new Array<string>(hasLabels ? doubles.length : 0);
  }

  keyAt(line: number): string {
    return line < this.keys.length ? (this.keys[line] as string) : '';
  }

  set(line: number, value: Amount | string): void {
    if (typeof value === 'number') this.doubles[line] = value;
    else this.others.set(line, value);
  }

  valueAt(line: number): Amount | string | undefined {
    const double = this.doubles[line];
    return Number.isNaN(double) ? this.others.get(line) : double;
  }
}

type Details = Pick<Reading, 'line' | 'time' | 'reason' | 'table'>;

/**
 * The readings of some consecutive lines, in columns: an object for every line and observation would cost more
 * than the regex. Filling it may be cut off anywhere, so a line is in it only once `lines` says so.
 */
export class Slice {
  lines = 0;
  readonly columns: readonly Column[];
  /** The size of the first so many lines, and the stream's state after them. */
  readonly #sizes: number[];
  readonly #tables: TableState[];
  readonly #abandoned = new Set<number>();
  readonly #details: Details[] | undefined;

  /** `labelled` has an entry for each metric. Only a `detailed` slice can give `readings`. */
  constructor(
    labelled: readonly boolean[],
    private readonly capacity: number,
    table: TableState,
    detailed: boolean,
  ) {
    const grid = new Float64Array(labelled.length * capacity).fill(NaN);
    this.columns = labelled.map(
      (hasLabels, metric) => new Column(grid.subarray(metric * capacity, (metric + 1) * capacity), hasLabels),
    );
    this.#sizes = new Array<number>(capacity + 1);
    this.#sizes[0] = 0;
    this.#tables = new Array<TableState>(capacity + 1);
    this.#tables[0] = table;
    this.#details = detailed ? [] : undefined;
  }

  get isFull(): boolean {
    return this.lines === this.capacity;
  }

  get bytes(): number {
    return this.#sizes[this.lines] as number;
  }

  get table(): TableState {
    return this.#tables[this.lines] as TableState;
  }

  /** `table` is the stream's state after the line, and `bytes` is its size with its newline. */
  endLine(line: string, table: TableState, bytes: number, reason?: string, time?: string): void {
    const at = this.lines;
    this.#sizes[at + 1] = this.bytes + bytes;
    this.#tables[at + 1] = table;
    if (this.#details) this.#details[at] = { line, time, reason, table };
    this.lines = at + 1;
  }

  /** Ends the line that is being read, without what it has given so far. */
  abandonLine(line: string, bytes: number, reason: string): void {
    for (const column of this.columns) {
      column.doubles[this.lines] = NaN;
      column.others.delete(this.lines);
    }
    this.#abandoned.add(this.lines);
    this.endLine(line, this.table, bytes, reason);
  }

  get abandonedLines(): number {
    // The last may have been cut off before it ended.
    return this.#abandoned.size - Number(this.#abandoned.has(this.lines));
  }

  readings(): Reading[] {
    return (this.#details ?? []).slice(0, this.lines).map(({ line, time, reason, table }, at) => {
      const observations: Observation[] = [];
      this.columns.forEach((column, metric) => {
        const value = column.valueAt(at);
        if (value !== undefined) observations.push({ metric, key: column.keyAt(at), value });
      });
      return { line, time, observations, reason, abandoned: this.#abandoned.has(at), table };
    });
  }
}
