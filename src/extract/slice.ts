import type { Amount } from '../series/amount.js';
import type { Change, DeltaBuilder } from '../series/delta.js';
import type { TableState } from './formats/table.js';

/** What one row gives one series. */
export interface Observation {
  /** The metric's position in the spec. */
  readonly metric: number;
  readonly key: string;
  readonly value: Amount;
}

/** A value that is no number that its metric can hold. */
export interface SkippedValue {
  /** Its line's place in the slice. */
  readonly index: number;
  readonly metric: number;
  readonly text: string;
}

/** All that one line says. */
export interface Reading {
  /** Its place in its slice. */
  readonly index: number;
  /** Empty for a line that is over the limit. */
  readonly line: string;
  /** The text of the `time` field, if the spec names one and the line has it. */
  readonly time: string | undefined;
  /** Any number for each metric. */
  readonly observations: readonly Observation[];
  readonly skipped: readonly SkippedValue[];
  /** Why the line reached no metric, if that was settled before any metric saw it. */
  readonly reason: string | undefined;
  /** It was too long, or a regex took too long on it. */
  readonly abandoned: boolean;
  /** The input's state after this line. */
  readonly table: TableState;
}

/** Says whether to keep a line's `Reading`. It may be cut off, so it must change nothing. */
export type ReadingFilter = (reason: string | undefined, fedAMetric: boolean) => boolean;

type Details = Pick<Reading, 'index' | 'line' | 'time' | 'reason' | 'table'>;

/** These bound a slice's memory, and the time to count it. Its last line may pass the last of them. */
const MAX_LINES = 8192;
const MAX_READINGS = 1024;
const MAX_OBSERVATIONS = 32_768;

/** For the first so many lines: their size, and how many observations they have. */
const bytesUpTo = new Float64Array(MAX_LINES + 1);
const observationsUpTo = new Int32Array(MAX_LINES + 1);
const changes: Change[] = [];
/** NaN for a value that is not a double. */
const doubles: number[] = [];

/**
 * What some consecutive lines say, noted first and counted afterwards: a deadline may cut the reading off anywhere,
 * so a line is in it only once `lines` says so. An object for every line would cost more than the regex, so all
 * slices share a few arrays, and each lasts only until the next is made.
 */
export class Slice {
  lines = 0;
  #capacity: number;
  #observations = 0;
  /** The input's state before and after the latest line that changed it. */
  #change: { readonly line: number; readonly before: TableState; readonly after: TableState };
  /** The values that are not doubles, by their place in `doubles`. */
  readonly #others = new Map<number, Amount>();
  readonly #skipped: SkippedValue[] = [];
  readonly #abandoned = new Set<number>();
  readonly #details: Details[] = [];

  constructor(
    private readonly delta: DeltaBuilder,
    mostLines: number,
    table: TableState,
    private readonly wants?: ReadingFilter,
  ) {
    this.#capacity = Math.min(mostLines, MAX_LINES);
    this.#change = { line: -1, before: table, after: table };
  }

  get isFull(): boolean {
    if (this.lines === this.#capacity || this.#observations >= MAX_OBSERVATIONS) return true;
    return this.lines > 0 && this.delta.isFull;
  }

  get bytes(): number {
    return bytesUpTo[this.lines] as number;
  }

  get table(): TableState {
    const { line, before, after } = this.#change;
    return line < this.lines ? after : before;
  }

  get skipped(): SkippedValue[] {
    return this.#skipped.filter(({ index }) => index < this.lines);
  }

  /** Notes a row of the line that is being read. */
  observe(change: Change, value: Amount): void {
    const at = this.#observations++;
    changes[at] = change;
    doubles[at] = typeof value === 'number' ? value : NaN;
    if (typeof value !== 'number') this.#others.set(at, value);
  }

  skip(metric: number, text: string): void {
    this.#skipped.push({ index: this.lines, metric, text });
  }

  /** `table` is the input's state after the line, and `bytes` is its size with its newline. */
  endLine(line: string, table: TableState, bytes: number, reason?: string, time?: string): void {
    const index = this.lines;
    bytesUpTo[index + 1] = this.bytes + bytes;
    observationsUpTo[index + 1] = this.#observations;
    if (table !== this.#change.after) this.#change = { line: index, before: this.table, after: table };
    if (this.wants?.(reason, this.#hasFed(index))) {
      if (this.#details.push({ index, line, time, reason, table }) >= MAX_READINGS)
        this.#capacity = index + 1;
    }
    this.lines = index + 1;
  }

  /** Ends the line that is being read, without what it has given so far. */
  abandonLine(line: string, bytes: number, reason: string): void {
    this.#observations = observationsUpTo[this.lines] as number;
    while (this.#skipped.at(-1)?.index === this.lines) this.#skipped.pop();
    if (this.#details.at(-1)?.index === this.lines) this.#details.pop();
    this.#abandoned.add(this.lines);
    this.endLine(line, this.table, bytes, reason);
  }

  /** Adds the lines to the delta. */
  count(): void {
    const { delta, lines } = this;
    for (let at = 0, end = observationsUpTo[lines] as number; at < end; at++)
      delta.add(changes[at] as Change, this.#valueAt(at));
    let fed = 0;
    for (let index = 0; index < lines; index++) if (this.#hasFed(index)) fed++;
    // The last may have been cut off before it ended.
    const abandoned = this.#abandoned.size - Number(this.#abandoned.has(lines));
    delta.counts.lines += lines;
    delta.counts.unmatched += lines - fed - abandoned;
    delta.counts.skipped += abandoned + this.skipped.length;
  }

  /** Sets the flag of each metric that a line fed. */
  markFed(flags: boolean[]): void {
    for (let at = 0, end = observationsUpTo[this.lines] as number; at < end; at++)
      flags[(changes[at] as Change).metric] = true;
  }

  /** Of the lines that the filter wanted. */
  readings(): Reading[] {
    const skipped = new Map<number, SkippedValue[]>();
    for (const value of this.#skipped) skipped.set(value.index, [...(skipped.get(value.index) ?? []), value]);
    const ended = this.#details.filter(({ index }) => index < this.lines);
    return ended.map(({ index, line, time, reason, table }) => {
      const observations: Observation[] = [];
      for (let at = observationsUpTo[index] as number; at < (observationsUpTo[index + 1] as number); at++) {
        const { metric, key } = changes[at] as Change;
        observations.push({ metric, key, value: this.#valueAt(at) });
      }
      const abandoned = this.#abandoned.has(index);
      return { index, line, time, observations, skipped: skipped.get(index) ?? [], reason, abandoned, table };
    });
  }

  #valueAt(at: number): Amount {
    const double = doubles[at] as number;
    return Number.isNaN(double) ? (this.#others.get(at) as Amount) : double;
  }

  #hasFed(index: number): boolean {
    return observationsUpTo[index + 1] !== observationsUpTo[index];
  }
}

/** Adds a line to a delta, as `Slice.count` would have. */
export function countReading({ observations, skipped, abandoned }: Reading, delta: DeltaBuilder): void {
  for (const { metric, key, value } of observations) delta.add(delta.changeAt(metric, key), value);
  delta.counts.lines++;
  delta.counts.unmatched += Number(observations.length === 0 && !abandoned);
  delta.counts.skipped += Number(abandoned) + skipped.length;
}
