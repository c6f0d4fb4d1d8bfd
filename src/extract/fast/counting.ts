/**
 * Counts the usual lines of a log straight from their bytes. It knows no rule of its own: a line is fitted to a
 * layout that an earlier line had, and each metric then does what the reader did for the last line that had the same
 * bytes in the fields of `by`, `when` and `unless`. Whatever is new or odd goes to the reader.
 */
import { isUtf8 } from 'node:buffer';
import { NEWLINE } from '../../lines/splitter.js';
import type { DeltaBuilder } from '../../series/delta.js';
import { columnsOf } from '../formats/format.js';
import type { TableState } from '../formats/table.js';
import type { RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { lineOf } from '../records/text.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { LayoutRules } from './layout-rules.js';
import { viewOf } from './layout.js';
import type { Outliner } from './outlines.js';

const MOST_LAYOUTS = 12;
/** Learning costs as much as reading many lines, so after the first few tries it waits for this many misfits. */
const MISFITS_PER_LESSON = 256;
const MOST_LESSON_BYTES = 16 * 1024;
/** While no line is the usual, fewer and fewer are tried, down to one in this many. */
const LONGEST_REST = 32;
const BOM_START = 0xef;

export class CountingShortcut {
  /** The busiest are first. */
  #known: LayoutRules[] = [];
  #credit = 2 * MOST_LAYOUTS * MISFITS_PER_LESSON;
  #failuresInRow = 0;
  #rest = 0;
  #columns: readonly string[] = [];
  #span: Span | undefined;
  #view: DataView = new DataView(new ArrayBuffer(0));
  /** How much of the span can be fitted. */
  #limit = 0;

  constructor(
    private readonly spec: ExtractionSpec,
    private readonly outliner: Outliner,
    private readonly reader: RecordReader,
    private readonly delta: DeltaBuilder,
  ) {}

  take(span: Span, at: number, slice: Slice): number {
    if (this.#rest > 0) return (this.#rest--, at);
    const { table } = slice;
    if (slice.wantsRow(true) || !this.#isAmongRows(table)) return at;
    if (span !== this.#span) this.#enter(span);
    const view = this.#view;
    while (at < this.#limit && !slice.isFull && view.getUint8(at) !== BOM_START) {
      const known = this.#known;
      let place = 0;
      let end = -1;
      while (place < known.length && (end = (known[place] as LayoutRules).fit(view, at)) < 0) place++;
      const rules = known[place];
      if (!rules) return (this.#learn(span, at), at);
      rules.fitted++;
      if (place > 0) this.#promote(place);
      if (rules.note(view, slice)) {
        slice.endRecord('', table, end - at, 1);
        this.#failuresInRow = 0;
      } else {
        slice.startRecordOver();
        this.reader.read(lineOf(span.bytes.toString('utf8', at, end)), end - at, slice);
        rules.learnOutcomes(view, slice);
        if (this.#fail() > 0) return end;
      }
      at = end;
    }
    return at;
  }

  /** Whether the next line is a row, unless it is blank or a header. */
  #isAmongRows(table: TableState): boolean {
    if (table.inherited || table.rowsToSkip + table.tablesToSkip > 0) return false;
    if (this.spec.format === 'csv' && !table.columns?.length) return false;
    const columns = columnsOf(this.spec, table);
    if (columns !== this.#columns && JSON.stringify(columns) !== JSON.stringify(this.#columns))
      this.#known = [];
    this.#columns = columns;
    return true;
  }

  #enter(span: Span): void {
    const { bytes, isPlain } = span;
    const isText = isPlain || (this.spec.encoding === undefined && isUtf8(bytes));
    // A deadline may strike here.
    this.#span = undefined;
    this.#view = viewOf(bytes);
    this.#limit = isText ? bytes.lastIndexOf(NEWLINE) + 1 : 0;
    this.#span = span;
  }

  #promote(place: number): void {
    const known = this.#known;
    const ahead = known[place - 1] as LayoutRules;
    const own = known[place] as LayoutRules;
    if (own.fitted <= ahead.fitted) return;
    known[place - 1] = own;
    known[place] = ahead;
  }

  #fail(): number {
    return (this.#rest = Math.min(++this.#failuresInRow >> 3, LONGEST_REST));
  }

  #learn({ bytes }: Span, at: number): void {
    this.#fail();
    if (++this.#credit < MISFITS_PER_LESSON) return;
    this.#credit -= MISFITS_PER_LESSON;
    const end = bytes.indexOf(NEWLINE, at) + 1;
    if (end - at > MOST_LESSON_BYTES) return;
    // If the deadline cuts this off, the next try must go straight to the reader, or the line would get the blame.
    this.#rest++;
    const outline = this.outliner(lineOf(bytes.toString('utf8', at, end)), this.#columns);
    const rules = outline && LayoutRules.of(outline, this.spec.metrics, this.delta);
    this.#rest--;
    if (rules?.fit(this.#view, at) === end) this.#known = [...this.#known.slice(0, MOST_LAYOUTS - 1), rules];
  }
}
