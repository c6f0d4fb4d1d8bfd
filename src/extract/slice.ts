import type { SeriesKey } from '../model/series-key.js';
import type { Amount } from '../series/amount.js';
import type { Change, DeltaBuilder } from '../series/delta.js';
import type { TableState } from './formats/table.js';
import type { Stretch } from './stretch.js';

/** In place of a metric's position: what holds for all of them. */
export const ALL_METRICS = -1;
/** The reason for the lines after the point at which a record was abandoned. It has been counted as skipped. */
export const REST_OF_RECORD = 'it is the rest of a record that was abandoned';

/** What one row gives one series. */
export interface Observation {
  /** The metric's position in the spec. */
  readonly metric: number;
  readonly key: SeriesKey;
  readonly value: Amount;
}

/** The series that a row fed, or why it fed none, if that is kept. */
export interface Outcome {
  change?: Change;
  /** Why its record reached no metric. */
  readonly unread?: string;
  readonly miss?: { readonly metric: number; readonly reason: string };
}

/** A value that is no number that its metric can hold. */
export interface SkippedValue {
  /** Its record's place in the slice. */
  readonly index: number;
  readonly metric: number;
  readonly text: string;
}

/** Something rare that the author of the rules should hear of. */
export type Note = { readonly index: number } & (
  | { readonly kind: 'error' | 'warning'; readonly topic: string; readonly message: string }
  | { readonly kind: 'row'; readonly fields: readonly (readonly [name: string, text: string])[] }
);

/** All that one record says. */
export interface Reading {
  /** Its place in its slice. */
  readonly index: number;
  /** Cut short or empty, for one that is over the limit. */
  readonly text: string;
  readonly lines: number;
  /** The text of the `time` field, if the spec names one and the record has it. */
  readonly time: string | undefined;
  /** Any number for each metric. */
  readonly observations: readonly Observation[];
  readonly skipped: readonly SkippedValue[];
  /** Why the record reached no metric, if that was settled before any metric saw it. */
  readonly reason: string | undefined;
  /** It was too long, or took too long. */
  readonly abandoned: boolean;
}

/** What a slice should keep beyond what it counts. */
export interface Interest {
  /** Of how many such records to keep the `Reading`. It may be cut off, so it must change nothing. */
  readonly wanted?: (reason: string | undefined, fedAMetric: boolean) => number;
  /** Whether to keep misses and notes. */
  readonly explains?: boolean;
}

type Details = Pick<Reading, 'index' | 'text' | 'lines' | 'time' | 'reason'>;

/** These bound a slice's memory, and the time to count it. Its last record may pass the last of them. */
const MAX_RECORDS = 16_384;
const MAX_READINGS = 1024;
const MAX_OUTCOMES = 32_768;
const SERIES_BYTES = 128;
const NONE: readonly never[] = [];

/** For the first so many records: their size, and how many observations, misses and further lines they have. */
const bytesUpTo = new Float64Array(MAX_RECORDS + 1);
const furtherLinesUpTo = new Int32Array(MAX_RECORDS + 1);
const observationsUpTo = new Int32Array(MAX_RECORDS + 1);
const missesUpTo = new Int32Array(MAX_RECORDS + 1);
/** For each record, 1 if it fed a metric. */
const fed = Buffer.alloc(MAX_RECORDS);
const changes: Change[] = [];
/** NaN for a value that is not a double. */
const doubles: number[] = [];
const missedMetrics: number[] = [];
const missReasons: string[] = [];

/**
 * What some consecutive records say, noted first and counted afterwards: a deadline may cut the reading off anywhere,
 * so a record is in it only once `records` says so. An object for every record would cost more than the regex, so all
 * slices share a few arrays, and each lasts only until the next is made.
 */
export class Slice {
  records = 0;
  /** How many rows `showRow` has noted, even of a record that the deadline then cut off. */
  rowsShown = 0;
  /** Set during work that is no record's own, so that none is abandoned for the time that it takes. */
  isBlameless = false;
  readonly explains: boolean;
  readonly #wanted: Interest['wanted'];
  #capacity: number;
  #observations = 0;
  #misses = 0;
  /** Why the latest record reached no metric. */
  #lastReason: string | undefined;
  /** The input's table before and after the latest record that changed it. */
  #change: { readonly index: number; readonly before: TableState; readonly after: TableState };
  /** The values that are not doubles, by their place in `doubles`. */
  readonly #others = new Map<number, Amount>();
  readonly #skipped: SkippedValue[] = [];
  readonly #notes: Note[] = [];
  readonly #abandoned = new Map<number, string>();
  readonly #details: Details[] = [];
  /** How many of those have each reason. */
  readonly #kept = new Map<string | undefined, number>();
  /** Their records have no observations or misses of their own. */
  readonly #stretches: { readonly index: number; readonly stretch: Stretch }[] = [];

  constructor(
    private readonly delta: DeltaBuilder,
    mostRecords: number,
    table: TableState,
    { wanted, explains = false }: Interest = {},
  ) {
    this.explains = explains;
    this.#wanted = wanted;
    this.#capacity = Math.min(mostRecords, MAX_RECORDS);
    this.#change = { index: -1, before: table, after: table };
  }

  get isFull(): boolean {
    if (this.records === this.#capacity || this.#observations + this.#misses >= MAX_OUTCOMES) return true;
    return this.records > 0 && this.delta.isFull;
  }

  /** For how many more records. */
  get room(): number {
    return this.#capacity - this.records;
  }

  get bytes(): number {
    return bytesUpTo[this.records] as number;
  }

  get table(): TableState {
    const { index, before, after } = this.#change;
    return index < this.records ? after : before;
  }

  get skipped(): SkippedValue[] {
    return this.#skipped.filter(({ index }) => index < this.records);
  }

  get notes(): Note[] {
    return this.#notes.filter(({ index }) => index < this.records);
  }

  /** How many lines the first so many records have. */
  linesIn(records: number): number {
    return records + (furtherLinesUpTo[records] as number);
  }

  hasFed(index: number): boolean {
    return fed[index] === 1;
  }

  /** Whether the text of such a record would be kept. */
  wants(reason: string | undefined, feedsAMetric: boolean): boolean {
    const wanted = this.#wanted?.(reason, feedsAMetric) ?? 0;
    return wanted > 0 && wanted > (this.#kept.get(reason) ?? 0);
  }

  /** What the last record did for a metric. Undefined if a value was skipped. */
  lastOutcome(metric: number): Outcome | undefined {
    const index = this.records - 1;
    for (let at = observationsUpTo[index] as number; at < this.#observations; at++)
      if (changes[at]?.metric === metric) return { change: changes[at] };
    if (this.#skipped.at(-1)?.index === index) return undefined;
    const unread = this.#lastReason;
    for (let at = missesUpTo[index] as number; at < this.#misses; at++) {
      const missed = missedMetrics[at] as number;
      // A miss of all metrics must count once, so only the first has it.
      if (Math.max(missed, 0) === metric)
        return { unread, miss: { metric: missed, reason: missReasons[at] as string } };
    }
    return { unread };
  }

  /** Notes what a row of the record that is being read gives a series. */
  observe(change: Change, value: Amount): void {
    const at = this.#observations++;
    // It is often there from the last slice, and a store costs the garbage collector more than a look.
    if (changes[at] !== change) changes[at] = change;
    doubles[at] = typeof value === 'number' ? value : NaN;
    if (typeof value !== 'number') this.#others.set(at, value);
  }

  skip(metric: number, text: string): void {
    this.#skipped.push({ index: this.records, metric, text });
  }

  miss(metric: number, reason: string): void {
    if (!this.explains) return;
    missedMetrics[this.#misses] = metric;
    missReasons[this.#misses++] = reason;
  }

  warn(topic: string, message: string, kind: 'error' | 'warning' = 'warning'): void {
    if (this.explains) this.#notes.push({ index: this.records, kind, topic, message });
  }

  showRow(fields: readonly (readonly [string, string])[]): void {
    this.#notes.push({ index: this.records, kind: 'row', fields });
    this.rowsShown++;
  }

  /** `table` is the input's after the record, and `bytes` is what the record takes from the backlog. */
  endRecord(
    text: string,
    table: TableState,
    bytes: number,
    lines: number,
    reason?: string,
    time?: string,
  ): void {
    const index = this.records;
    if (reason !== undefined) this.miss(ALL_METRICS, reason);
    this.#lastReason = reason;
    bytesUpTo[index + 1] = this.bytes + bytes;
    furtherLinesUpTo[index + 1] = (furtherLinesUpTo[index] as number) + lines - 1;
    const hasFed = this.#observations !== observationsUpTo[index];
    fed[index] = hasFed ? 1 : 0;
    observationsUpTo[index + 1] = this.#observations;
    missesUpTo[index + 1] = this.#misses;
    if (table !== this.#change.after) this.#change = { index, before: this.table, after: table };
    if (this.wants(reason, hasFed)) this.#keep({ index, text, lines, time, reason });
    this.records = index + 1;
  }

  #keep(details: Details): void {
    this.#kept.set(details.reason, (this.#kept.get(details.reason) ?? 0) + 1);
    if (this.#details.push(details) >= MAX_READINGS) this.#capacity = details.index + 1;
  }

  /** Adds several records, which leave the table as it is. */
  addStretch(stretch: Stretch, bytes: number): void {
    const index = this.records;
    const end = index + stretch.records;
    for (const upTo of [furtherLinesUpTo, observationsUpTo, missesUpTo])
      upTo.fill(upTo[index] as number, index + 1, end + 1);
    fed.set(stretch.fed, index);
    bytesUpTo[end] = this.bytes + bytes;
    this.#stretches.push({ index, stretch });
    this.records = end;
  }

  /** About how much JSON the series take that the record being read has fed. */
  seriesBytesOfRecord(): number {
    let bytes = 0;
    for (const { key } of new Set(changes.slice(observationsUpTo[this.records], this.#observations))) {
      bytes += SERIES_BYTES + Buffer.byteLength(JSON.stringify(key));
    }
    return bytes;
  }

  /** Takes back the observations and misses of the record that is being read. */
  startRecordOver(): void {
    this.#observations = observationsUpTo[this.records] as number;
    this.#misses = missesUpTo[this.records] as number;
  }

  /** Ends the record that is being read, without what it has given so far. */
  abandonRecord(text: string, bytes: number, lines: number, reason: string): void {
    const index = this.records;
    this.startRecordOver();
    for (const list of [this.#skipped, this.#details]) while (list.at(-1)?.index === index) list.pop();
    this.#abandoned.set(index, reason);
    this.endRecord(text, this.table, bytes, lines, reason);
  }

  /** Adds the records to the delta. */
  count(): void {
    const { delta, records } = this;
    let counted = 0;
    for (const { index, stretch } of this.#wholeStretches()) {
      this.#countObservations(counted, (counted = index));
      for (const feed of stretch.feeds) delta.addFeed(feed, stretch.records);
    }
    this.#countObservations(counted, records);
    let unmatched = linesThatFedNothing(records);
    for (const [index, reason] of this.#abandoned) {
      // The last may have been cut off before it ended.
      if (index === records) break;
      unmatched -= linesOf(index);
      delta.counts.skipped += Number(reason !== REST_OF_RECORD);
    }
    delta.counts.lines += this.linesIn(records);
    delta.counts.unmatched += unmatched;
    delta.counts.skipped += this.skipped.length;
  }

  /** Adds to each metric's number the rows that fed it. */
  countFed(rows: number[]): void {
    for (let at = 0, end = observationsUpTo[this.records] as number; at < end; at++)
      (rows[(changes[at] as Change).metric] as number)++;
    for (const { stretch } of this.#wholeStretches())
      for (const { groups } of stretch.feeds)
        for (const group of groups) if (group) (rows[group.change.metric] as number) += group.rows;
  }

  /** Visits the misses of the records from `first` up to `end`. Those of a stretch come last, and under its first record. */
  eachMiss(
    first: number,
    end: number,
    visit: (index: number, metric: number, reason: string, rows: number) => void,
  ): void {
    for (let index = first, at = missesUpTo[first] as number; at < (missesUpTo[end] as number); at++) {
      while (at >= (missesUpTo[index + 1] as number)) index++;
      visit(index, missedMetrics[at] as number, missReasons[at] as string, 1);
    }
    for (const { index, stretch } of this.#stretches.filter(({ index }) => index >= first && index < end))
      for (const { metric, reason, rows } of stretch.misses) visit(index, metric, reason, rows);
  }

  /** Of the records that were wanted. */
  readings(): Reading[] {
    const ended = this.#details.filter(({ index }) => index < this.records);
    const skipped = new Map<number, SkippedValue[]>();
    for (const value of ended.length > 0 ? this.#skipped : []) {
      if (!skipped.get(value.index)?.push(value)) skipped.set(value.index, [value]);
    }
    return ended.map(({ index, text, lines, time, reason }) => {
      const first = observationsUpTo[index] as number;
      // `import` holds many of these, and a list that grows by `push` takes room for 17.
      const observations = new Array<Observation>((observationsUpTo[index + 1] as number) - first);
      for (let at = 0; at < observations.length; at++) {
        const { metric, key } = changes[first + at] as Change;
        observations[at] = { metric, key, value: this.#valueAt(first + at) };
      }
      const abandoned = this.#abandoned.has(index);
      return {
        index,
        text,
        lines,
        time,
        observations,
        skipped: skipped.get(index) ?? NONE,
        reason,
        abandoned,
      };
    });
  }

  /** The last may have been cut off before it was in. */
  #wholeStretches(): { readonly index: number; readonly stretch: Stretch }[] {
    return this.#stretches.filter(({ index }) => index < this.records);
  }

  /** Of the records from `first` up to `end`. */
  #countObservations(first: number, end: number): void {
    const { delta } = this;
    for (
      let at = observationsUpTo[first] as number, last = observationsUpTo[end] as number;
      at < last;
      at++
    ) {
      // Two calls, so that V8 need not box a double.
      const double = doubles[at] as number;
      if (Number.isNaN(double)) delta.add(changes[at] as Change, this.#others.get(at) as Amount);
      else delta.add(changes[at] as Change, double);
    }
  }

  #valueAt(at: number): Amount {
    const double = doubles[at] as number;
    return Number.isNaN(double) ? (this.#others.get(at) as Amount) : double;
  }
}

function linesOf(index: number): number {
  return 1 + (furtherLinesUpTo[index + 1] as number) - (furtherLinesUpTo[index] as number);
}

function linesThatFedNothing(records: number): number {
  let lines = 0;
  for (let index = Math.min(fed.indexOf(0) >>> 0, records); index < records; index++)
    lines += (1 - (fed[index] as number)) * linesOf(index);
  return lines;
}

/** Adds a record to a delta, as `Slice.count` would have. */
export function countReading(reading: Reading, delta: DeltaBuilder): void {
  const { observations, skipped, abandoned, lines, reason } = reading;
  for (const { metric, key, value } of observations) delta.add(delta.changeAt(metric, key), value);
  delta.counts.lines += lines;
  if (observations.length === 0 && !abandoned) delta.counts.unmatched += lines;
  delta.counts.skipped += Number(abandoned && reason !== REST_OF_RECORD) + skipped.length;
}
