/**
 * Counts the usual lines of a log straight from their bytes, hundreds at a time. It knows no rule of its own: lines
 * are fitted to the layouts that earlier ones had, and each metric then does what the reader did for the last line
 * that had the same values for `by`, `when`, `unless` and `if`. Whatever is new or odd goes to the reader.
 */
import { isUtf8 } from 'node:buffer';
import { columnsOf } from '../formats/format.js';
import type { TableState } from '../formats/table.js';
import { NO_MATCH, type RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { lineOf } from '../records/text.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import type { Stretch } from '../stretch.js';
import type { Columns } from './columns.js';
import type { LayoutFinder } from './format-layouts.js';
import type { GridRule } from './grid-rule.js';
import { MOST_ROWS, lineEnds } from './grid.js';
import { KnownLayouts } from './known-layouts.js';
import { Patience } from './patience.js';

const LEAST_REACH = 4;

export class CountingShortcut {
  readonly patience = new Patience();
  readonly #layouts: KnownLayouts;
  /** The lines after an odd one are fitted again, so it looks ahead only twice as far as it got last time. */
  #reach = MOST_ROWS;
  #lastTry: { readonly span: Span; readonly at: number } | undefined;
  #checked: { readonly span: Span; readonly isText: boolean } | undefined;

  constructor(
    private readonly spec: ExtractionSpec,
    findLayout: LayoutFinder,
    private readonly columns: Columns,
    private readonly rules: readonly GridRule[],
    private readonly reader: RecordReader,
  ) {
    this.#layouts = new KnownLayouts(findLayout, columns.found);
  }

  take(span: Span, at: number, slice: Slice): number {
    const { patience } = this;
    if (patience.isResting || (this.#lastTry?.at === at && this.#lastTry.span === span)) return at;
    if (slice.wants(undefined, true) || !this.#isAmongRows(slice.table) || !this.#isText(span))
      return (patience.noteOdd(), at);
    this.#layouts.header = columnsOf(this.spec, slice.table);
    while (at < span.size && !slice.isFull && !patience.isResting) {
      // The deadline may cut this off, as while it compiles. No line is abandoned for that: the first goes to the reader,
      // which times it alone. Fewer lines are tried next, since an expression may never end for one of these.
      const reach = this.#reach;
      this.#reach = 1 + (reach >> 3);
      this.#lastTry = { span, at };
      slice.isBlameless = true;
      const fitted = this.#layouts.fit(span, at, Math.min(reach, slice.room));
      if (fitted === 0) this.#layouts.learn(span, at);
      const computed = this.columns.compute(fitted);
      const usual = this.#addUsual(computed, at, slice);
      slice.isBlameless = false;
      if (usual > 0) at = lineEnds[usual - 1] as number;
      if (usual < fitted) at = this.#read(span, at, lineEnds[usual] as number, slice);
      if (usual < computed) for (const rule of this.rules) rule.learn(usual, slice);
      this.#reach = usual < fitted ? 2 * usual + LEAST_REACH : Math.min(2 * reach, MOST_ROWS);
      patience.noteUsual(usual);
      if (usual < fitted) patience.noteLesson();
      if (fitted === 0) return (patience.noteOdd(), at);
    }
    return at;
  }

  /** Adds the grid's rows to the slice, up to the first that needs the reader, and says how many those are. */
  #addUsual(records: number, at: number, slice: Slice): number {
    if (records === 0) return 0;
    const stretch: Stretch = { records, fed: new Uint8Array(records), unread: 0, feeds: [], misses: [] };
    let usual = records;
    for (const rule of this.rules) if (usual === records) usual = rule.gather(stretch);
    if (usual === records && hasWantedRecord(stretch, slice)) usual = stretch.fed.indexOf(0);
    if (usual < records) return this.#addUsual(usual, at, slice);
    slice.addStretch(stretch, (lineEnds[records - 1] as number) - at);
    return records;
  }

  #read({ bytes }: Span, at: number, end: number, slice: Slice): number {
    const line = lineOf(bytes.toString('utf8', at, end));
    this.reader.checkDecoding(line, slice);
    this.reader.read(line, end - at, slice);
    return end;
  }

  /** Whether the next line is a row, unless it is blank or a header. */
  #isAmongRows(table: TableState): boolean {
    if (table.inherited || table.rowsToSkip + table.tablesToSkip > 0) return false;
    return this.spec.format !== 'csv' || !!table.columns?.length;
  }

  #isText(span: Span): boolean {
    if (span.isPlain || this.spec.encoding !== undefined) return span.isPlain;
    if (span !== this.#checked?.span) this.#checked = { span, isText: isUtf8(span.bytes) };
    return this.#checked.isText;
  }
}

/** Whether some record of the stretch feeds no metric and would be kept as a sample. */
function hasWantedRecord({ fed, records, unread }: Stretch, slice: Slice): boolean {
  if (unread > 0 && slice.wants(NO_MATCH, false)) return true;
  if (!slice.wants(undefined, false) || !fed.includes(0)) return false;
  let idle = records - unread;
  for (let row = 0; row < records; row++) idle -= fed[row] as number;
  return idle > 0;
}
