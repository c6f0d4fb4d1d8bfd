import type { Input } from '../../extract/input.js';
import { Parser } from '../../extract/parser.js';
import type { Reading } from '../../extract/slice.js';
import { compileLogTime, type LogTimeOptions, type TimeReader } from '../../extract/fields/log-time.js';
import type { ExtractionSpec } from '../../extract/spec/spec.js';
import { threadCpuMs } from '../../os/thread-time.js';
import { Reorderer, type Timed } from './reorder.js';
import type { Sampler } from './sampler.js';

/** So many lines without one readable time mean that the format is wrong. */
export const MAX_LINES_BEFORE_A_TIME = 10_000;
const MAX_TEXT_SHOWN = 80;
const FEW_LINES = 20;

/** How many lines had some fault, and the first of them. */
export interface Oddity {
  count: number;
  first?: { readonly file: string; readonly line: number; readonly time: string | null };
}

interface Line {
  readonly file: string;
  readonly number: number;
  readonly reading: Reading;
}

/** Gives each line of one or more logs its time, and passes them to a sampler in that order. */
export class Importer {
  readonly untimed: Oddity = { count: 0 };
  readonly misplaced: Oddity = { count: 0 };
  readonly #parser: Parser;
  readonly #readTime: TimeReader;
  readonly #reorderer: Reorderer<Line>;
  readonly #beforeAnyTime: Line[] = [];
  #previousTime: number | undefined;
  #files = 0;

  constructor(
    private readonly spec: ExtractionSpec,
    times: LogTimeOptions,
    private readonly sampler: Sampler,
    reorderMs: number,
  ) {
    // Each reader places a time by the one before, so the parser's clock needs its own.
    const reader = (): TimeReader => compileLogTime(spec.time?.format ?? [], times);
    this.#readTime = reader();
    this.#parser = new Parser(spec, { readTime: reader(), timezone: times.timezone, cpuMs: threadCpuMs });
    this.#reorderer = new Reorderer(reorderMs, (timed) => this.#count(timed));
  }

  /** An input for the next file. */
  open(file: string): Input {
    this.#files++;
    let number = 1;
    const take = (reading: Reading): void => {
      this.#take({ file, number, reading });
      number += reading.lines;
    };
    return this.#parser.openForReading(take, { file });
  }

  get hasTime(): boolean {
    return this.#previousTime !== undefined;
  }

  /**
   * The `--reorder` that would have put the lines in order. In a single file, a few lines that are far ahead are taken
   * for wrong times, and do not count.
   */
  get disorderMs(): number {
    const { furthestBehindMs, furthestAheadMs } = this.#reorderer;
    const mayBeRight = this.#files > 1 || this.misplaced.count > FEW_LINES;
    return Math.max(furthestBehindMs, mayBeRight ? furthestAheadMs : 0);
  }

  /** Throws if no line had a time. */
  end(): void {
    if (!this.hasTime) throw new Error(this.#whyNoTime());
    this.#reorderer.end();
    this.sampler.end();
  }

  #take(line: Line): void {
    const { reading } = line;
    const time = reading.time === undefined ? undefined : this.#readTime(reading.time);
    if (time === undefined) return this.#takeUntimed(line);
    if (!this.hasTime) for (const early of this.#beforeAnyTime.splice(0)) this.#reorderer.add(time, early);
    this.#previousTime = time;
    this.#reorderer.add(time, line);
  }

  #takeUntimed(line: Line): void {
    if (line.reading.observations.length + line.reading.skipped.length === 0)
      return this.sampler.pass(line.reading);
    note(this.untimed, line);
    if (this.#previousTime !== undefined) this.#reorderer.add(this.#previousTime, line);
    else if (this.#beforeAnyTime.push(line) > MAX_LINES_BEFORE_A_TIME) throw new Error(this.#whyNoTime());
  }

  #count({ time, misplaced, line }: Timed<Line>): void {
    if (misplaced) note(this.misplaced, line);
    this.sampler.count(time, misplaced ? this.sampler.totalsOnly(line.reading) : line.reading);
  }

  #whyNoTime(): string {
    const { count, first } = this.untimed;
    const { field, format } = this.spec.time ?? {};
    if (!first) {
      const { lines } = this.sampler.counts;
      return lines === 0
        ? 'the input is empty'
        : `none of the ${lines} lines fed a metric; "pcp-pipe try" says why. A log must be UTF-8 text, or gzip of it`;
    }
    const fault =
      first.time === null
        ? `has no field "${field}"`
        : `has "${first.time}", which is not ${[format].flat().join(' or ')}`;
    const which = count > MAX_LINES_BEFORE_A_TIME ? `none of the first ${count} lines` : 'no line';
    return `${first.file}:${first.line}: ${which} has a readable time; this one ${fault}`;
  }
}

function note(oddity: Oddity, { file, number, reading }: Line): void {
  oddity.count++;
  oddity.first ??= { file, line: number, time: reading.time?.slice(0, MAX_TEXT_SHOWN) ?? null };
}
