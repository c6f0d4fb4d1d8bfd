import type { DeltaBuilder } from '../series/delta.js';
import { textAt, type FieldPlace, type Fields, type Scalars } from './fields/fields.js';
import { compileMatcher, type Matcher } from './fields/pattern.js';
import { NOTHING, columnsOf, formatWalker, scalarParser, type FormatParser } from './formats/format.js';
import { IS_HEADER, type TableState, type TableWalker } from './formats/table.js';
import { templateMatcher } from './formats/template.js';
import { headerWarning, widthWatcher } from './formats/table-warnings.js';
import type { Envelope } from './records/containers.js';
import { TOO_SLOW } from './records/records.js';
import { CommandRows, needsRows, type Clock } from './rows/command-rows.js';
import type { Expressions } from './rows/expression.js';
import type { Origin } from './rows/row.js';
import { TooManyRows } from './rows/steps.js';
import { Rule } from './rule.js';
import { Slice, type Interest } from './slice.js';
import type { ExtractionSpec } from './spec/spec.js';

export const NO_MATCH = 'it does not fit match';
export const NO_TEMPLATE = 'it does not fit template';
/** A record is committed whole, and a worker's frames are capped. */
const MAX_SERIES_BYTES = 16 * 1024 * 1024;
/** So few rows cannot reach it. */
const FEW_ROWS = 100;

function matcherOf({ match, template }: ExtractionSpec): Matcher | undefined {
  if (template !== undefined) return templateMatcher(template);
  return match === undefined ? undefined : compileMatcher(match);
}

/** Notes in a slice what records give each metric. It may be cut off at any point, and then run again. */
export class RecordReader {
  readonly #walk: TableWalker | undefined;
  readonly #matcher: Matcher | undefined;
  /** Without it, each record is one row, whose fields come straight from `#parse` and `#matcher`. */
  readonly #rows: CommandRows | undefined;
  readonly #rules: readonly Rule[];
  readonly #time: FieldPlace | undefined;
  readonly #parse: FormatParser<Scalars>;
  readonly #watchWidth: ReturnType<typeof widthWatcher>;
  readonly #undecodable: string;

  constructor(
    private readonly spec: ExtractionSpec,
    private readonly delta: DeltaBuilder,
    private readonly clock: Clock = {},
  ) {
    const matcher = matcherOf(spec);
    const wanted: string[] = [];
    const locate = (name: string): FieldPlace => {
      const group = matcher?.names.indexOf(name) ?? -1;
      if (group >= 0) return { name, from: 'command', index: group };
      if (!wanted.includes(name)) wanted.push(name);
      return { name, from: 'format', index: wanted.indexOf(name) };
    };
    const rows = needsRows(spec) ? new CommandRows(spec, matcher, clock) : undefined;
    this.#walk = formatWalker(spec);
    this.#matcher = matcher;
    this.#rows = rows;
    this.#rules = Object.entries(spec.metrics).map(
      ([name, metric], at) => new Rule(name, metric, at, delta, rows ?? locate),
    );
    this.#time = spec.time && locate(spec.time.field);
    this.#parse = scalarParser(spec, wanted);
    this.#watchWidth = widthWatcher(spec);
    this.#undecodable = `some bytes are not ${spec.encoding ?? 'UTF-8'}; name the right encoding, such as encoding: latin1`;
  }

  /** Undefined if the rules have none. */
  get expressions(): Expressions | undefined {
    return this.#rows?.expressions;
  }

  /** How many times a metric has looked at a row of the last record, as far as it was read. */
  get rowsMade(): number {
    return (this.#rows?.row.made ?? 0) * this.#rules.length;
  }

  /** An empty slice with room for these many records, unless that is too many. */
  begin(records: number, table: TableState, origin: Origin, interest: Interest): Slice {
    const slice = new Slice(this.delta, records, table, interest);
    if (this.#rows) Object.assign(this.#rows.row, { slice, origin, made: 0 });
    this.#rows?.tick();
    this.delta.dropRostersBy((this.clock.now ?? Date.now)());
    return slice;
  }

  /** Call it when the slice has ended. */
  settle(slice: Slice): void {
    this.#rows?.settle(slice);
  }

  /** Call it before `read`, unless the record is known to be ASCII. */
  checkDecoding(text: string, slice: Slice): void {
    if (slice.explains && text.includes('\ufffd')) slice.warn('encoding', this.#undecodable);
  }

  /** Adds a record to the slice. */
  read(text: string, bytes: number, slice: Slice, lines = 1, envelope?: Envelope): void {
    try {
      this.#read(text, bytes, slice, lines, envelope);
    } catch (error) {
      // A regex can run out of stack before it runs out of time.
      if (!(error instanceof RangeError || error instanceof TooManyRows)) throw error;
      this.abandon(text, bytes, slice, error instanceof TooManyRows ? error.message : TOO_SLOW, lines);
    }
  }

  /** Adds a record to the slice as skipped, and takes back whatever it has done so far. */
  abandon(text: string, bytes: number, slice: Slice, reason: string, lines = 1): void {
    this.#rows?.row.origin.memory?.undoFrom(slice.records);
    slice.abandonRecord(text, bytes, lines, reason);
  }

  #read(text: string, bytes: number, slice: Slice, lines: number, envelope: Envelope | undefined): void {
    const step = this.#walk?.(text, slice.table);
    const table = step?.table ?? slice.table;
    if (step?.reason) {
      const warning =
        slice.explains && step.reason === IS_HEADER && headerWarning(this.spec, table.columns ?? []);
      if (warning) slice.warn('header', warning);
      return slice.endRecord(text, table, bytes, lines, step.reason);
    }
    const groups = this.#matcher ? this.#matcher.regex.exec(text) : NOTHING;
    if (!groups)
      return slice.endRecord(text, table, bytes, lines, this.spec.template ? NO_TEMPLATE : NO_MATCH);

    const rows = this.#rows;
    if (rows) {
      const reason = rows.read(text, groups, table, envelope, this.#feederOf(text, groups, slice));
      if (this.rowsMade > FEW_ROWS && slice.seriesBytesOfRecord() > MAX_SERIES_BYTES) {
        return this.abandon(text, bytes, slice, 'its rows make too many series', lines);
      }
      if (!reason) this.#checkWidth(rows.row.body, table, slice);
      return slice.endRecord(text, table, bytes, lines, reason, rows.row.time);
    }
    const fields = this.#parse(text, table);
    if (typeof fields === 'string') return slice.endRecord(text, table, bytes, lines, fields);
    this.#feed(text, fields, groups, slice);
    this.#checkWidth(text, table, slice);
    slice.endRecord(
      text,
      table,
      bytes,
      lines,
      undefined,
      this.#time && textAt(this.#time, fields, groups, NOTHING),
    );
  }

  /** Inside `#read`, this closure would cost an allocation for every record, rows or not. */
  #feederOf(text: string, groups: Fields, slice: Slice): () => void {
    return () => this.#feed(text, NOTHING, groups, slice);
  }

  #feed(text: string, fields: Scalars, groups: Fields, slice: Slice): void {
    for (let metric = 0; metric < this.#rules.length; metric++) {
      (this.#rules[metric] as Rule).observe(text, fields, groups, slice);
    }
  }

  #checkWidth(text: string, table: TableState, slice: Slice): void {
    const warning = slice.explains ? this.#watchWidth?.(text, columnsOf(this.spec, table)) : undefined;
    if (warning) slice.warn('columns', warning);
  }
}
