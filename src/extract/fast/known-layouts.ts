import { NEWLINE } from '../../lines/splitter.js';
import type { Span } from '../records/backlog.js';
import { lineOf } from '../records/text.js';
import type { FoundColumn } from './columns.js';
import type { LayoutFinder } from './format-layouts.js';
import { rowCount, startGrid } from './grid.js';
import { compileLayout, type Fit, type Layout } from './layout.js';

const MOST_LAYOUTS = 12;
/** Learning costs as much as reading many lines, so after the first few tries it waits for this many misfits. */
const MISFITS_PER_LESSON = 256;
const MOST_LESSON_BYTES = 16 * 1024;

/** The layouts that a log's lines have had. */
export class KnownLayouts {
  /** The busiest are first. */
  #known: { readonly fit: Fit; bytes: number }[] = [];
  #credit = 2 * MOST_LAYOUTS * MISFITS_PER_LESSON;
  /** A template or a regex has few layouts, which need not be compiled again when a line misses them. */
  readonly #compiled = new WeakMap<Layout, Fit | undefined>();
  #header: readonly string[] = [];

  constructor(
    private readonly findLayout: LayoutFinder,
    private readonly columns: readonly FoundColumn[],
  ) {}

  /** The names of a table's columns, on which its layouts depend. */
  set header(names: readonly string[]) {
    if (names !== this.#header && JSON.stringify(names) !== JSON.stringify(this.#header)) this.#known = [];
    this.#header = names;
  }

  /** Fills the grid with the lines from `at` for as long as each fits some layout, and says how many those are. */
  fit(span: Span, at: number, mostRows: number): number {
    const known = this.#known;
    startGrid(span, mostRows);
    for (let place = 0, failed = 0; failed < known.length; place = (place + 1) % known.length) {
      const layout = known[place] as (typeof known)[number];
      const end = layout.fit(at);
      failed = end > at ? 1 : failed + 1;
      layout.bytes += end - at;
      at = end;
    }
    return rowCount[0] as number;
  }

  /** It may take the layout of a line that has fitted none. */
  learn(span: Span, at: number): void {
    if (++this.#credit < MISFITS_PER_LESSON) return;
    this.#credit -= MISFITS_PER_LESSON;
    const end = span.bytes.indexOf(NEWLINE, at) + 1;
    if (end === 0 || end - at > MOST_LESSON_BYTES) return;
    const layout = this.findLayout(lineOf(span.bytes.toString('utf8', at, end)), this.#header);
    if (!layout) return;
    if (!this.#compiled.has(layout)) this.#compiled.set(layout, compileLayout(layout, this.columns));
    const fit = this.#compiled.get(layout);
    startGrid(span, 1);
    if (fit?.(at) !== end) return;
    const busiest = this.#known.toSorted((a, b) => b.bytes - a.bytes).slice(0, MOST_LAYOUTS - 1);
    this.#known = [...busiest, { fit, bytes: 0 }];
  }
}
