import type { DeltaBuilder } from '../series/delta.js';
import { textAt, type FieldPlace, type Fields } from './fields/fields.js';
import { jsonParser } from './formats/json.js';
import { logfmtParser } from './formats/logfmt.js';
import { compileMatcher, type Matcher } from './fields/pattern.js';
import { Rule } from './rule.js';
import { Slice, type ReadingFilter } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';
import { columnParser, tableWalker, type TableState } from './formats/table.js';

export const NO_MATCH = 'it does not fit match';
const NOTHING: readonly never[] = [];

/** Turns lines into readings. It may be cut off at any point, so it keeps no state that a line changes. */
export class LineReader {
  readonly #walk: ReturnType<typeof tableWalker> | undefined;
  readonly #matcher: Matcher | undefined;
  readonly #rules: readonly Rule[];
  readonly #time: FieldPlace | undefined;
  readonly #parse: (line: string, table: TableState) => Fields | undefined;
  readonly #notInFormat: string;

  constructor(
    spec: ExtractionSpec,
    private readonly delta: DeltaBuilder,
  ) {
    const matcher = spec.match === undefined ? undefined : compileMatcher(spec.match);
    const wanted: string[] = [];
    const locate = (name: string): FieldPlace => {
      const group = matcher?.names.indexOf(name) ?? -1;
      if (group >= 0) return { name, from: 'command', index: group };
      if (!wanted.includes(name)) wanted.push(name);
      return { name, from: 'format', index: wanted.indexOf(name) };
    };
    this.#walk = spec.format === 'columns' || spec.skip ? tableWalker(spec) : undefined;
    this.#matcher = matcher;
    this.#rules = Object.values(spec.metrics).map((metric, at) => new Rule(metric, at, delta, locate));
    this.#time = spec.time && locate(spec.time.field);
    this.#parse = formatParser(spec, wanted);
    this.#notInFormat = spec.format === 'json' ? 'it is not a JSON object or array' : 'it has no key=value';
  }

  /** An empty slice with room for these many lines, unless that is too many. */
  slice(lines: number, table: TableState, wants?: ReadingFilter): Slice {
    return new Slice(this.delta, lines, table, wants);
  }

  /** Adds a line to the slice. `misses` is told why each metric that takes nothing from it does not. */
  read(line: string, bytes: number, slice: Slice, misses?: Map<number, string>): void {
    const step = this.#walk?.(line, slice.table);
    const table = step?.table ?? slice.table;
    if (step?.reason) return slice.endLine(line, table, bytes, step.reason);
    const groups = this.#matcher ? this.#matcher.regex.exec(line) : NOTHING;
    if (!groups) return slice.endLine(line, table, bytes, NO_MATCH);
    const fields = this.#parse(line, table);
    if (!fields) return slice.endLine(line, table, bytes, this.#notInFormat);

    for (let metric = 0; metric < this.#rules.length; metric++) {
      const miss = (this.#rules[metric] as Rule).observe(line, fields, groups, slice);
      if (miss !== undefined) misses?.set(metric, miss);
    }
    slice.endLine(line, table, bytes, undefined, this.#time && textAt(this.#time, fields, groups, NOTHING));
  }
}

function formatParser(
  { format, columns }: ExtractionSpec,
  wanted: readonly string[],
): (line: string, table: TableState) => Fields | undefined {
  switch (format) {
    case 'json':
      return jsonParser(wanted);
    case 'logfmt':
      return logfmtParser(wanted);
    case 'columns': {
      const parse = columnParser(wanted);
      return (line, table) => parse(line, columns ?? table.columns ?? NOTHING);
    }
    case undefined:
      return () => NOTHING;
  }
}
