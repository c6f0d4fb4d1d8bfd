import type { DeltaBuilder } from '../../series/delta.js';
import type { MetricSpec } from '../../series/metric-spec.js';
import type { RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { TEXT_BYTES } from '../records/text.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { Columns } from './columns.js';
import { CountingShortcut } from './counting.js';
import { layoutFinderFor } from './format-layouts.js';
import { GridRule } from './grid-rule.js';
import { MOST_COLUMNS, canCompile } from './grid.js';

/** An expression with one of these can differ between two lines that give it the same `$fields`. */
const NEEDS_THE_LINE = /(?<!\$)\b(?:line|field|random|globalThis)\b/;

/** Lines that come in smaller lots never repay the time and memory of compiling. */
const WORTHWHILE_BYTES = 16 * 1024;

/** Whether each line is one row, which feeds the metrics by its fields alone. */
function isSimple(spec: ExtractionSpec): boolean {
  const metrics = Object.values(spec.metrics);
  const { header, multiline, unwrap, parse, each, remember } = spec;
  if ((header ?? multiline ?? unwrap ?? parse ?? each ?? remember) !== undefined) return false;
  const hasOwnRows = (own: MetricSpec): boolean =>
    (own.each ?? own.fields) !== undefined || (own.match !== undefined && own.if !== undefined);
  if (metrics.length === 0 || metrics.some(hasOwnRows)) return false;
  const sources = [
    ...Object.values(spec.fields ?? {}),
    ...[spec, ...metrics].flatMap((keys) => keys.if ?? []),
  ];
  // In JSON, an expression sees objects and types.
  return !sources.some((source) => spec.format === 'json' || NEEDS_THE_LINE.test(source));
}

/** A quicker way through the usual lines, which leaves in a slice just what the reader would. */
export class Shortcut {
  #counting: CountingShortcut | undefined;
  #isPrepared = false;

  constructor(
    private readonly spec: ExtractionSpec,
    private readonly reader: RecordReader,
    private readonly delta: DeltaBuilder,
  ) {}

  /** It takes no line until enough have once waited together. Call it outside the deadline. */
  prepare(waitingBytes: number): void {
    if (this.#isPrepared || waitingBytes < WORTHWHILE_BYTES) return;
    this.#isPrepared = true;
    const { spec, reader, delta } = this;
    const findLayout = isSimple(spec) && layoutFinderFor(spec);
    if (!findLayout || !canCompile) return;
    const columns = new Columns(spec.format, reader.expressions);
    for (const [field, source] of Object.entries(spec.fields ?? {})) columns.define(source, field);
    const conditions = columns.condition(spec.if);
    const rules = Object.values(spec.metrics).map(
      (own, metric) => new GridRule(own, metric, columns, conditions, delta),
    );
    if (columns.size <= MOST_COLUMNS)
      this.#counting = new CountingShortcut(spec, findLayout, columns, rules, reader);
  }

  /** Adds the lines from `at` to the slice, until it is full or one is odd, and says where that starts. */
  take(span: Span, at: number, slice: Slice): number {
    return this.#counting ? this.#counting.take(span, at, slice) : at;
  }

  /** How many bytes the reader should take before the next `take`, besides the rest of the last line. */
  leave(): number {
    return this.#counting ? this.#counting.patience.leave(TEXT_BYTES) : TEXT_BYTES;
  }
}
