import type { MetricSpec } from '../series/metric-spec.js';
import { finishesWithin } from './deadline.js';
import { parseSize, parseTime } from './fields/quantities.js';
import { compileAsWritten } from './fields/pattern.js';
import { whereTemplateFails } from './formats/template.js';
import type { SliceReceiver } from './input.js';
import { NO_MATCH, NO_TEMPLATE } from './reader.js';
import { ALL_METRICS, type Reading, type Slice } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';

const SAMPLES_PER_CAUSE = 3;
/** After this many records that fed nothing, samples from before say little of why. */
const STALE_AFTER_RECORDS = 1000;
const MAX_TEXT_LENGTH = 200;
const MAX_EXPLAINED_LENGTH = 8192;
const MAX_REASONS = 20;
const EXPLAIN_MS = 200;
const CONTEXT_LENGTH = 30;

// Everywhere here, `line` is the number of a record's first line, among all that the parser has read.

/** How many rows or records had one reason, and the first of them. */
export interface Cause {
  readonly reason: string;
  readonly count: number;
  readonly line: number;
}

export interface MetricFindings {
  readonly name: string;
  /** How many rows fed it. */
  readonly fed: number;
  /** Why other rows that reached it did not. The reasons quote the rules, and no record. */
  readonly missed: readonly Cause[];
  /** Values that it could not hold, with the first of them. */
  readonly skipped?: {
    readonly count: number;
    readonly line: number;
    readonly text: string;
    readonly hint?: string;
  };
}

export interface Sample {
  readonly line: number;
  readonly text: string;
  readonly reasons: readonly string[];
}

/** Plain JSON, whose size follows the rules and not the input. All but the counts and causes may quote a record. */
export interface Findings {
  readonly records: number;
  /** How many records have come since one last fed a metric. */
  readonly recordsSinceFed: number;
  readonly metrics: readonly MetricFindings[];
  /** Why records and rows reached no metric at all. */
  readonly unread: readonly Cause[];
  /** Some records that fed no metric. */
  readonly samples: readonly Sample[];
  /** The first error of each expression, the earliest first. `where` is its key, such as `fields.route`. */
  readonly errors: readonly { where: string; count: number; line: number; message: string }[];
  /** Signs that the input is being misread. */
  readonly warnings: readonly { line: number; message: string }[];
  /** For rules without metrics: the fields of the first rows. */
  readonly rows: readonly { line: number; fields: readonly (readonly [name: string, text: string])[] }[];
}

type Mutable<Type> = { -readonly [Key in keyof Type]: Type[Key] };

interface KeptSample extends Mutable<Sample> {
  /** The whole record, until `match` has been tried on it piece by piece. */
  unexplained?: string;
}

/** Counts what becomes of a parser's records, and keeps a few samples of whatever goes wrong. */
export class Diagnosis implements SliceReceiver {
  readonly explains = true;
  readonly #names: readonly string[];
  readonly #fed: number[];
  /** By metric, after one for all of them. */
  readonly #causes: readonly Map<string, Mutable<Cause>>[];
  readonly #skipped: (Mutable<NonNullable<MetricFindings['skipped']>> | undefined)[] = [];
  readonly #samples = new Map<string | undefined, KeptSample[]>();
  readonly #errors = new Map<string, Findings['errors'][number]>();
  readonly #warnings = new Map<string, Findings['warnings'][number]>();
  readonly #rows: Findings['rows'][number][] = [];
  #lines = 0;
  #records = 0;
  #recordsSinceFed = 0;

  constructor(private readonly spec: ExtractionSpec) {
    this.#names = Object.keys(spec.metrics);
    this.#fed = this.#names.map(() => 0);
    this.#causes = Array.from({ length: 1 + this.#names.length }, () => new Map<string, Cause>());
  }

  readonly wanted = (reason: string | undefined, fedAMetric: boolean): number => {
    if (fedAMetric) return 0;
    // Only these causes differ from record to record.
    const most = reason === undefined || isMisfit(reason) ? SAMPLES_PER_CAUSE : 1;
    return most - (this.#samples.get(reason)?.length ?? 0);
  };

  receive(slice: Slice): void {
    const lineOf = (index: number): number => this.#lines + slice.linesIn(index) + 1;
    slice.countFed(this.#fed);
    slice.eachMiss(0, slice.records, (index, metric, reason, rows) => {
      const causes = this.#causes[metric + 1] as Map<string, Mutable<Cause>>;
      const cause = causes.get(reason);
      if (cause) cause.count += rows;
      else causes.set(reason, { reason: cut(reason), count: rows, line: lineOf(index) });
    });
    for (const { index, metric, text } of slice.skipped) {
      (this.#skipped[metric] ??= { count: 0, line: lineOf(index), text: cut(text) }).count++;
    }
    this.#takeNotes(slice, lineOf);
    for (const reading of slice.readings()) this.#sample(reading, lineOf(reading.index), slice);
    this.#countIdleRecords(slice);
    this.#records += slice.records;
    this.#lines += slice.linesIn(slice.records);
  }

  get feeding(): Pick<Findings, 'records' | 'recordsSinceFed'> {
    return { records: this.#records, recordsSinceFed: this.#recordsSinceFed };
  }

  findings(): Findings {
    const causesOf = (metric: number): Cause[] =>
      [...(this.#causes[metric + 1]?.values() ?? [])]
        .map((cause) => ({ ...cause }))
        .sort((a, b) => b.count - a.count);
    return {
      ...this.feeding,
      metrics: Object.entries(this.spec.metrics).map(([name, spec], metric) => {
        const skipped = this.#skipped[metric];
        return {
          name,
          fed: this.#fed[metric] as number,
          missed: causesOf(metric),
          ...(skipped && { skipped: { ...skipped, ...hintFor(skipped.text, spec) } }),
        };
      }),
      unread: causesOf(ALL_METRICS),
      samples: [...this.#samples.values()]
        .flat()
        .map((sample) => this.#explained(sample))
        .sort((a, b) => a.line - b.line),
      errors: [...this.#errors.values()].map((error) => ({ ...error })),
      warnings: [...this.#warnings.values()],
      rows: [...this.#rows],
    };
  }

  #takeNotes(slice: Slice, lineOf: (index: number) => number): void {
    for (const note of slice.notes) {
      const line = lineOf(note.index);
      if (note.kind === 'row') {
        this.#rows.push({ line, fields: note.fields.map(([name, text]) => [cut(name), cut(text)]) });
        continue;
      }
      const { kind, topic, message } = note;
      const error = this.#errors.get(topic);
      if (error) error.count++;
      else if (kind === 'error')
        this.#errors.set(topic, { where: topic, count: 1, line, message: cut(message) });
      else if (!this.#warnings.has(topic)) this.#warnings.set(topic, { line, message });
    }
  }

  #countIdleRecords(slice: Slice): void {
    let idle = 0;
    while (idle < slice.records && !slice.hasFed(slice.records - 1 - idle)) idle++;
    const before = idle < slice.records ? 0 : this.#recordsSinceFed;
    this.#recordsSinceFed = before + idle;
    const hasEverFed = this.#recordsSinceFed < this.#records + slice.records;
    // The next slice has gone idle as well, so it has samples to give.
    const isStale = idle > 0 && before >= STALE_AFTER_RECORDS && hasEverFed;
    if (!isStale) return;
    const firstIdleLine = this.#lines - before;
    for (const [reason, samples] of this.#samples) {
      if (reason === undefined || isMisfit(reason)) {
        this.#samples.set(
          reason,
          samples.filter(({ line }, at) => at === 0 || line > firstIdleLine),
        );
      }
    }
  }

  #sample({ index, text, reason, skipped }: Reading, line: number, slice: Slice): void {
    if (reason === undefined && this.#names.length === 0) return;
    const reasons = new Set<string>();
    const add = (metric: number, words: string): void => {
      if (reasons.size < MAX_REASONS)
        reasons.add(metric === ALL_METRICS ? words : `${this.#names[metric]}: ${words}`);
    };
    for (const value of skipped) add(value.metric, `"${cut(value.text)}" is not a number that it can hold`);
    slice.eachMiss(index, index + 1, (_, metric, words) => add(metric, words));
    const unexplained = isMisfit(reason) && text.length <= MAX_EXPLAINED_LENGTH ? text : undefined;
    const sample = {
      line,
      text: cut(text),
      reasons: [...reasons].map((words) => words.slice(0, 2 * MAX_TEXT_LENGTH)),
      unexplained,
    };
    this.#samples.set(reason, [...(this.#samples.get(reason) ?? []), sample]);
  }

  #explained(sample: KeptSample): Sample {
    const { line, text, unexplained } = sample;
    if (unexplained !== undefined) sample.reasons = [explainMisfit(this.spec, unexplained)];
    sample.unexplained = undefined;
    return { line, text, reasons: sample.reasons };
  }
}

/** A short copy, which does not keep alive the batch that the text was sliced from. */
function cut(text: string): string {
  return (
    Buffer.from(text.slice(0, MAX_TEXT_LENGTH)).toString() + (text.length > MAX_TEXT_LENGTH ? '...' : '')
  );
}

function hintFor(text: string, { value = '' }: MetricSpec): { hint?: string } {
  const field = /^\w+$/.test(value) ? `$${value}` : `field('${value}')`;
  const fields = (expression: string): string => `fields: { ${value}: "${expression}" }`;
  if (/^\s*[+-]?\d[\d.]*,[\d,.]*\d\s*%?$/.test(text)) {
    const thousands = fields(`${field}.replaceAll(',', '')`);
    const decimals = fields(`${field}.replaceAll('.', '').replace(',', '.')`);
    return { hint: `if the comma marks thousands, add ${thousands}; if decimals, ${decimals}` };
  }
  const units = [parseTime(text) !== undefined && 'unit: sec', parseSize(text) !== undefined && 'unit: byte'];
  if (!units.some(Boolean)) return {};
  return {
    hint: `give the metric ${units.filter(Boolean).join(' or ')}, or add ${fields(`number(${field})`)}`,
  };
}

function isMisfit(reason: string | undefined): boolean {
  return reason === NO_MATCH || reason === NO_TEMPLATE;
}

function explainMisfit({ match = '', template }: ExtractionSpec, text: string): string {
  return template ? NO_TEMPLATE + whereTemplateFails(template, text) : NO_MATCH + whereItFails(match, text);
}

/** Finds the longest start of the regex that does match, which is where its author should look. */
function whereItFails(source: string, text: string): string {
  let words = '';
  finishesWithin(EXPLAIN_MS, () => {
    for (let end = source.length - 1; end > 0 && !words; end--) {
      const found = /[*+?{}\d,]/.test(source.charAt(end)) ? null : execIfValid(source.slice(0, end), text);
      if (!found?.[0]) continue;
      const after = found.index + found[0].length;
      const before = text.slice(Math.max(0, after - CONTEXT_LENGTH), after);
      words = `: after '${before}' it wants '${cut(source.slice(end))}'`;
    }
  });
  return words;
}

function execIfValid(source: string, text: string): RegExpExecArray | null {
  try {
    return compileAsWritten(source).exec(text);
  } catch {
    return null;
  }
}
