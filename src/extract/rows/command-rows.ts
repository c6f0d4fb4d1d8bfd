import type { Field, Fields } from '../fields/fields.js';
import type { TimeReader } from '../fields/log-time.js';
import type { Matcher } from '../fields/pattern.js';
import { NOTHING, NOT_JSON, columnsOf, formatParser, type FormatParser } from '../formats/format.js';
import { parseDocument, pathOf, valueAt } from '../formats/json.js';
import { logfmtKeys } from '../formats/logfmt.js';
import { performanceItems } from '../formats/nagios.js';
import type { TableState } from '../formats/table.js';
import type { Envelope } from '../records/containers.js';
import { ALL_METRICS, type Slice } from '../slice.js';
import type { ExtractionSpec, RowKeys } from '../spec/spec.js';
import { Expressions } from './expression.js';
import { Row } from './row.js';
import { either, fieldsOf, leafNames, textField, withGroups, type Scope } from './scope.js';
import {
  compileIf,
  compileRows,
  oneRow,
  rememberSteps,
  rowsOf,
  type Level,
  type Rows,
  type Step,
} from './steps.js';

const ROWS_SHOWN = 3;

export interface Clock {
  /** Milliseconds since the epoch. */
  readonly now?: () => number;
  /** For `import`: reads the `time` field, which then is the clock. */
  readonly readTime?: TimeReader;
  /** For `time()`. By default, the host's zone. */
  readonly timezone?: string;
}

/** Whether a record is more than one row of the fields that `match` and `format` give, which can be read faster. */
export function needsRows(spec: ExtractionSpec): boolean {
  const hasExpressions = (keys: RowKeys): boolean => (keys.each ?? keys.fields ?? keys.if) !== undefined;
  const metrics = Object.values(spec.metrics);
  const hasOtherFields =
    (spec.remember ?? spec.unwrap ?? spec.parse) !== undefined || spec.format === 'nagios';
  return hasOtherFields || metrics.length === 0 || [spec, ...metrics].some(hasExpressions);
}

/** Turns a record into the rows that a command's metrics see. */
export class CommandRows {
  readonly row = new Row();
  readonly expressions: Expressions;
  /** The fields of each row. */
  readonly scope: Scope;
  readonly #rows: Rows;
  readonly #keeps: (() => boolean) | undefined;
  readonly #body: Field | undefined;
  readonly #wanted: string[] = [];
  /** It is made for the first record, once the metrics have asked for their fields too. */
  #parse: FormatParser | undefined;
  #rowsToShow: number;

  constructor(
    private readonly spec: ExtractionSpec,
    matcher: Matcher | undefined,
    private readonly clock: Clock,
  ) {
    const { row } = this;
    const expressions = (this.expressions = new Expressions(row, clock.timezone));
    const level: Level = { expressions, prefix: '', miss: (reason) => row.slice.miss(ALL_METRICS, reason) };
    const recordScope = (own: Scope): Scope =>
      withEnvelope(
        withGroups(own, matcher, () => row.groups),
        spec,
        row,
      );
    const unparsed = recordScope({ field: () => textField(() => undefined), names: () => [] });
    this.#body = spec.parse === undefined ? undefined : unparsed.field(spec.parse);

    let rows = oneRow(
      recordScope({ field: (name) => this.#formatField(name), names: () => this.#formatNames() }),
    );
    if (spec.format === 'nagios') {
      const items = (): object => performanceItems(row.body, !!this.#body || row.table.plugin === 'data');
      rows = rowsOf(items, rows, level, 'it has no performance data');
    }
    const steps = [...this.#timeSteps(), ...(spec.remember ? rememberSteps(spec.remember, expressions) : [])];
    this.#rows = compileRows(spec, rows, level, steps);
    this.scope = this.#rows.scope;
    this.#keeps = compileIf(spec.if, this.scope, level);
    this.#rowsToShow = Object.keys(spec.metrics).length === 0 ? ROWS_SHOWN : 0;
  }

  /** Calls `then` for each row, or says why the record has none. */
  read(
    text: string,
    groups: Fields,
    table: TableState,
    envelope: Envelope | undefined,
    then: () => void,
  ): string | undefined {
    const { row } = this;
    row.serial++;
    row.made = 0;
    row.text = text;
    row.groups = groups;
    row.table = table;
    row.envelope = envelope;
    row.time = undefined;
    const body = this.#body ? this.#body.text() : text;
    if (body === undefined) return 'it lacks the field that parse names';
    row.body = body;
    if (this.spec.format === 'json') {
      if (!(row.document = parseDocument(body))) return NOT_JSON;
    } else {
      const fields = (this.#parse ??= formatParser(this.spec, this.#wanted))(body, table);
      if (typeof fields === 'string') return fields;
      row.formatFields = fields;
    }
    this.#rows.run(() => {
      if (this.#keeps && !this.#keeps()) return;
      if (this.#rowsToShow > row.slice.rowsShown) row.slice.showRow(fieldsOf(this.scope));
      then();
    });
    return undefined;
  }

  /** Sets the clock for a turn of work, unless the log does. */
  tick(): void {
    const { now = Date.now, readTime } = this.clock;
    if (!readTime) this.row.now = now() / 1000;
  }

  /** Keeps what the records that are in the slice did. One that was cut off will be read again. */
  settle(slice: Slice): void {
    this.#rowsToShow -= slice.notes.filter(({ kind }) => kind === 'row').length;
    this.row.origin.memory?.commit(slice.records);
    this.row.release();
  }

  #timeSteps(): Step[] {
    const { row, spec, clock } = this;
    const name = spec.time?.field;
    if (name === undefined) return [];
    const compile: Step['compile'] = (scope) => {
      const field = scope.field(name);
      const run = (): void => {
        const text = field.text();
        const ms = text === undefined ? undefined : clock.readTime?.(text);
        row.time ??= text;
        if (ms !== undefined) row.now = ms / 1000;
      };
      return { scope, run };
    };
    return [{ needs: [name], compile }];
  }

  #formatField(name: string): Field {
    const { row, spec } = this;
    if (spec.format === 'json') {
      const path = pathOf(name);
      return { value: () => valueAt(row.document, path), text: () => row.textAt(row.document, path) };
    }
    if (this.#parse) {
      // An expression has worked this name out from a record.
      const parse = formatParser(spec, [name]);
      return textField(
        (fields = parse(row.body, row.table)) => (typeof fields === 'string' ? NOTHING : fields)[0],
      );
    }
    if (!this.#wanted.includes(name)) this.#wanted.push(name);
    const index = this.#wanted.indexOf(name);
    return textField(() => row.formatFields[index]);
  }

  #formatNames(): string[] {
    const { row, spec } = this;
    if (spec.format === 'json') return leafNames(row.document);
    return spec.format === 'logfmt' ? logfmtKeys(row.body) : [...columnsOf(spec, row.table)];
  }
}

function withEnvelope(own: Scope, { unwrap }: ExtractionSpec, row: Row): Scope {
  if (!unwrap) return own;
  const outer = (name: string): Field =>
    textField(({ envelope } = row) =>
      envelope && Object.hasOwn(envelope, name) ? envelope[name] : undefined,
    );
  return {
    field: (name) => either(own.field(name), outer(name)),
    names: () => [...own.names(), ...Object.keys(row.envelope ?? {})],
  };
}
