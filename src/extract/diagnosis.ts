import { DeltaBuilder } from '../series/delta.js';
import { finishesWithin } from './deadline.js';
import { compileAsWritten } from './fields/pattern.js';
import { LineReader, NO_MATCH } from './reader.js';
import type { Reading, ReadingFilter, Slice } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';
import type { SliceReceiver } from './input.js';

const SAMPLES_PER_CAUSE = 3;
const EXPLAIN_MS = 500;
const CONTEXT_LENGTH = 30;

interface Sample {
  readonly number: number;
  readonly reading: Reading;
}

export interface ExplainedLine {
  readonly number: number;
  readonly line: string;
  readonly reasons: readonly string[];
}

export interface Findings {
  /** Sample lines that fed no metric. */
  readonly unmatched: readonly ExplainedLine[];
  /** For each metric that skipped values: how many, and the first. */
  readonly skipped: readonly { metric: string; count: number; number: number; text: string }[];
  /** Metrics that no line reached, each with the reason that one line gives. */
  readonly unfed: readonly { metric: string; number: number; reason: string }[];
}

/** Keeps a few samples of whatever goes wrong with a parser's lines, and explains them afterwards. */
export class Diagnosis implements SliceReceiver {
  readonly #names: readonly string[];
  readonly #reader: LineReader;
  readonly #unmatched = new Map<string | undefined, Sample[]>();
  readonly #skipped: Findings['skipped'][number][] = [];
  readonly #reached: boolean[];
  #firstRow: Sample | undefined;
  #linesSeen = 0;

  constructor(private readonly spec: ExtractionSpec) {
    this.#names = Object.keys(spec.metrics);
    this.#reached = this.#names.map(() => false);
    this.#reader = new LineReader(spec, new DeltaBuilder(spec.metrics));
  }

  readonly wants: ReadingFilter = (reason, fedAMetric) =>
    fedAMetric ? !this.#firstRow : this.#lacksSamples(reason);

  receive(slice: Slice): void {
    for (const reading of slice.readings()) this.#sample(this.#linesSeen + reading.index + 1, reading);
    if (this.#reached.includes(false)) slice.markFed(this.#reached);
    for (const { index, metric, text } of slice.skipped) {
      const number = this.#linesSeen + index + 1;
      this.#reached[metric] = true;
      (this.#skipped[metric] ??= { metric: this.#nameOf(metric), count: 0, number, text }).count++;
    }
    this.#linesSeen += slice.lines;
  }

  findings(): Findings {
    const samples = [...this.#unmatched.values()].flat().sort((a, b) => a.number - b.number);
    const row = this.#firstRow;
    return {
      unmatched: samples.map(({ number, reading }) => ({
        number,
        line: reading.line,
        reasons: this.#reasonsFor(reading),
      })),
      skipped: Object.values(this.#skipped),
      unfed: row
        ? [...this.#missesOf(row.reading)]
            .filter(([metric]) => !this.#reached[metric])
            .map(([metric, reason]) => ({ metric: this.#nameOf(metric), number: row.number, reason }))
        : [],
    };
  }

  #lacksSamples(reason: string | undefined): boolean {
    // Only these causes are explained line by line.
    const wanted = reason === undefined || reason === NO_MATCH ? SAMPLES_PER_CAUSE : 1;
    return (this.#unmatched.get(reason)?.length ?? 0) < wanted;
  }

  #sample(number: number, reading: Reading): void {
    const { reason, observations } = reading;
    if (reason === undefined) this.#firstRow ??= { number, reading };
    if (observations.length > 0 || !this.#lacksSamples(reason)) return;
    this.#unmatched.set(reason, [...(this.#unmatched.get(reason) ?? []), { number, reading }]);
  }

  #reasonsFor(reading: Reading): string[] {
    if (reading.reason === NO_MATCH) return [NO_MATCH + whereItFails(this.spec.match ?? '', reading.line)];
    if (reading.reason) return [reading.reason];
    return [...this.#missesOf(reading)].map(([metric, reason]) => `${this.#nameOf(metric)}: ${reason}`);
  }

  #missesOf({ line, table, skipped }: Reading): Map<number, string> {
    const misses = new Map(
      skipped.map(({ metric, text }) => [metric, `"${text}" is not a number that it can hold`]),
    );
    finishesWithin(EXPLAIN_MS, () => this.#reader.read(line, 0, this.#reader.slice(1, table), misses));
    return misses;
  }

  #nameOf(metric: number): string {
    return this.#names[metric] ?? '';
  }
}

/** Finds the longest start of the regex that does match, which is where its author should look. */
function whereItFails(source: string, line: string): string {
  let words = '';
  finishesWithin(EXPLAIN_MS, () => {
    for (let cut = source.length - 1; cut > 0 && !words; cut--) {
      const found = /[*+?{}\d,]/.test(source.charAt(cut)) ? null : execIfValid(source.slice(0, cut), line);
      if (!found?.[0]) continue;
      const end = found.index + found[0].length;
      const before = line.slice(Math.max(0, end - CONTEXT_LENGTH), end);
      words = `: after '${before}' it wants '${source.slice(cut)}'`;
    }
  });
  return words;
}

function execIfValid(source: string, line: string): RegExpExecArray | null {
  try {
    return compileAsWritten(source).exec(line);
  } catch {
    return null;
  }
}
