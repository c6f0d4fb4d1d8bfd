import type { Fields } from './fields.js';
import { jsonParser } from './json.js';
import { logfmtParser } from './logfmt.js';
import { compileMatcher, type Matcher } from './pattern.js';
import { Rule, textAt, type FieldPlace, type Observation } from './rule.js';
import type { ExtractionSpec } from './spec.js';
import { columnParser, tableWalker, type TableState } from './table.js';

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
  /** The stream's state after this line, and the line's size with its newline. */
  readonly table: TableState;
  readonly bytes: number;
}

export const NO_MATCH = 'it does not fit match';
const NOTHING: readonly never[] = [];

function unread(line: string, table: TableState, bytes: number, reason: string, abandoned = false): Reading {
  return { line, time: undefined, observations: NOTHING, reason, abandoned, table, bytes };
}

export function abandon(line: string, table: TableState, bytes: number, reason: string): Reading {
  return unread(line, table, bytes, reason, true);
}

/** Turns lines into readings. It may be cut off at any point, so it keeps no state that a line changes. */
export class LineReader {
  readonly #walk: ReturnType<typeof tableWalker> | undefined;
  readonly #matcher: Matcher | undefined;
  readonly #rules: readonly Rule[];
  readonly #time: FieldPlace | undefined;
  readonly #parse: (line: string, table: TableState) => Fields | undefined;
  readonly #notInFormat: string;

  constructor(spec: ExtractionSpec) {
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
    this.#rules = Object.values(spec.metrics).map((metric, index) => new Rule(index, metric, locate));
    this.#time = spec.time && locate(spec.time.field);
    this.#parse = formatParser(spec, wanted);
    this.#notInFormat = spec.format === 'json' ? 'it is not a JSON object or array' : 'it has no key=value';
  }

  /** `misses` is told why each metric that takes nothing from the line does not. */
  read(line: string, table: TableState, bytes: number, misses?: Map<number, string>): Reading {
    const step = this.#walk?.(line, table);
    if (step) return unread(line, step.table, bytes, step.reason);
    const groups = this.#matcher ? this.#matcher.regex.exec(line) : NOTHING;
    if (!groups) return unread(line, table, bytes, NO_MATCH);
    const fields = this.#parse(line, table);
    if (!fields) return unread(line, table, bytes, this.#notInFormat);

    const observations: Observation[] = [];
    for (const rule of this.#rules) {
      const outcome = rule.observe(line, fields, groups);
      if (typeof outcome !== 'string') observations.push(outcome);
      else misses?.set(rule.metric, outcome);
    }
    const time = this.#time && textAt(this.#time, fields, groups, NOTHING);
    return { line, time, observations, reason: undefined, abandoned: false, table, bytes };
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
