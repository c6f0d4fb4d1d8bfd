/**
 * Lines in, series out, with no I/O. One `Extractor` holds one command's totals; each run or followed file
 * feeds it through a `LineStream` of its own.
 *
 *     const extractor = new Extractor(spec, { source: 'schedule', saved });
 *     const stream = extractor.open();
 *     const splitter = new LineSplitter(stream.push);
 *     splitter.push(chunk);
 *     while (stream.work()) await setImmediate();
 *     extractor.endRun('exited');
 *     extractor.metrics.map((metric) => [metric.name, metric.values()]);
 *
 * Between any two calls, `extractor.snapshot()` and each stream's `countedBytes` and `table` agree exactly.
 */
import type { Column } from './column.js';
import { publish, type PublishedMetric } from './publish.js';
import { LineReader } from './reader.js';
import { SeriesSet, type IdSource } from './series.js';
import type { Observation, Reading, Slice } from './slice.js';
import { checkSnapshot, restoreMetrics, takeSnapshot, type LineCounts, type Snapshot } from './snapshot.js';
import type { ExtractionSpec } from './spec.js';
import { LineStream, type SliceReceiver } from './stream.js';
import { tableAtStart, tableMidway, type TableState } from './table.js';

export type { PublishedMetric, PublishedValue } from './publish.js';
export type { LineCounts, LineStream, Reading, Snapshot };

export interface ExtractorOptions {
  /**
   * What feeds it, which decides how long gauges last.
   * - `file`: each line sets them, and they are restored.
   * - `process`: each line sets them; they go after a killed run and are not restored.
   * - `schedule`: as `process`, but they change together when a run exits.
   */
  readonly source: 'file' | 'process' | 'schedule';
  /** Milliseconds since the epoch, for `expire`. */
  readonly now?: () => number;
  /**
   * An earlier `snapshot()`, straight from `JSON.parse` or from the extractor that this one replaces. A metric
   * keeps its totals unless its own definition changed. The constructor throws if this is damaged.
   */
  readonly saved?: unknown;
  /** Sees the lines of streams as they are counted. */
  readonly inspect?: SliceReceiver;
}

export class Extractor {
  /** Fixed for the extractor's life; only their `values()` change. */
  readonly metrics: readonly PublishedMetric[];
  readonly #reader: LineReader;
  readonly #sets: readonly SeriesSet[];
  readonly #ids: IdSource;
  readonly #counts: LineCounts;
  readonly #now: () => number;
  readonly #staging: boolean;
  readonly #inspect: ExtractorOptions['inspect'];

  /** The spec must have passed `checkSpec`. */
  constructor(
    private readonly spec: ExtractionSpec,
    { source, now = Date.now, saved, inspect }: ExtractorOptions,
  ) {
    const none = { lines: 0, unmatched: 0, skipped: 0 };
    const snapshot = saved === undefined ? takeSnapshot([], 0, none) : checkSnapshot(saved);
    this.#reader = new LineReader(spec);
    this.#ids = { next: snapshot.nextId, sets: [] };
    this.#counts = { ...snapshot.counts };
    this.#now = now;
    this.#inspect = inspect;
    this.#staging = source === 'schedule';
    this.#sets = Object.entries(spec.metrics).map(([name, metric]) => new SeriesSet(name, metric, this.#ids));
    this.#ids.sets.push(...this.#sets);
    restoreMetrics(this.#sets, snapshot, (set) => source === 'file' || !isGauge(set), now());
    this.metrics = this.#sets.flatMap((set) => publish(set, () => set.expire(now())));
  }

  /** Over all streams, and restored with the totals. */
  get counts(): Readonly<LineCounts> {
    return this.#counts;
  }

  /**
   * A stream for the start of a run or of a file, where `skip` applies. With `receive`, lines are only read:
   * each reading is handed over, in order, and counts once it is given to `apply`.
   */
  open(receive?: (reading: Reading) => void): LineStream {
    const table = tableAtStart(this.spec);
    if (!receive) return this.#applying(table);
    return new LineStream(this.#reader, table, {
      wants: () => true,
      receive: (slice) => slice.readings().forEach((reading) => receive(reading)),
    });
  }

  /** A stream for the middle of a file. `table` is an earlier stream's, if one was saved; it is checked. */
  resume(table?: unknown): LineStream {
    return this.#applying(tableMidway(this.spec, table));
  }

  /** Counts one line, at the time that `now` gives. Readings may come in any order. */
  apply(reading: Reading): void {
    const now = this.#expire();
    let fed = false;
    for (const { metric, key, value } of reading.observations)
      if (this.#record(metric, key, value, now)) fed = true;
    this.#countLines(1, Number(fed), Number(reading.abandoned));
  }

  /** Call it once the run's stream has no work left. A run that could not start counts as `killed`. */
  endRun(outcome: 'exited' | 'killed'): void {
    for (const set of this.#sets.filter(isGauge)) {
      if (outcome === 'killed') set.clear();
      else if (this.#staging) set.commit(this.#now());
    }
  }

  /** Totals, counts and instance ids, as versioned data for `JSON.stringify`. */
  snapshot(): Snapshot {
    return takeSnapshot(this.#sets, this.#ids.next, this.#counts);
  }

  #applying(table: TableState): LineStream {
    const receive = (slice: Slice): void => {
      this.#applySlice(slice);
      this.#inspect?.receive(slice);
    };
    return new LineStream(this.#reader, table, { wants: this.#inspect?.wants, receive });
  }

  #applySlice({ columns, lines, abandonedLines }: Slice): void {
    const now = this.#expire();
    const fed = new Uint8Array(lines);
    columns.forEach((column, metric) => this.#applyColumn(metric, column, fed, now));
    let fedLines = 0;
    for (let line = 0; line < lines; line++) fedLines += fed[line] as number;
    this.#countLines(lines, fedLines, abandonedLines);
  }

  /** `fed` has a flag for each line, which is set if the line gives a value. */
  #applyColumn(metric: number, column: Column, fed: Uint8Array, now: number): void {
    const set = this.#sets[metric] as SeriesSet;
    const inOneGo = !this.#stages(set);
    if (inOneGo) set.recordDoubles(column, fed, now);
    // A metric's amounts are all doubles or all integers, so taking the others apart keeps their order.
    for (const line of inOneGo ? column.others.keys() : fed.keys()) {
      const value = line < fed.length ? column.valueAt(line) : undefined;
      if (value !== undefined && this.#record(metric, column.keyAt(line), value, now)) fed[line] = 1;
    }
  }

  #stages(set: SeriesSet): boolean {
    return this.#staging && isGauge(set);
  }

  /** Lets idle series go, and gives the time. */
  #expire(): number {
    const now = this.#now();
    for (const set of this.#sets) set.expire(now);
    return now;
  }

  /** Says whether the value was taken. */
  #record(metric: number, key: string, value: Observation['value'], now: number): boolean {
    const set = this.#sets[metric];
    if (!set || typeof value === 'string') {
      this.#counts.skipped++;
      return false;
    }
    if (this.#stages(set)) set.stage(key, value);
    else set.record(key, value, now);
    return true;
  }

  #countLines(lines: number, fed: number, abandoned: number): void {
    this.#counts.lines += lines;
    this.#counts.skipped += abandoned;
    this.#counts.unmatched += lines - fed - abandoned;
  }
}

function isGauge({ spec }: SeriesSet): boolean {
  return spec.type === 'gauge';
}
