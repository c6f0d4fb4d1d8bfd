import type { Amount } from '../amount.js';
import type { MetricSpec } from '../metric-spec.js';
import type { Kind, SavedTotal, Total } from './kind.js';

const DEFAULT_WINDOW_MS = 60_000;
const MOST_PANES = 60;
/** Past this, a series joins neighbouring panes, which blurs the window's far edge. */
const SERIES_BYTES = 128 * 1024;
const FEWEST_PANES = 6;
const PANE_BYTES = 256;
/** With the two limits above, this bounds a metric's memory. */
const MOST_SERIES = 1000;

/** A summary of values that stays small, and can take in another. */
export interface Sketch {
  /** About its size, in memory or saved. */
  readonly bytes: number;
  add(value: number): void;
  absorb(others: readonly this[]): void;
  save(): SavedTotal;
}

interface Pane<Kept> {
  readonly sketch: Kept;
  readonly from: number;
  until: number;
}

/** What all sketches of one metric share. */
export interface Sketching<Kept> {
  empty(): Kept;
  load(saved: SavedTotal): Kept;
  answer(sketch: Kept): readonly Amount[];
}

/**
 * The values of the last so long. A sketch cannot forget one value, so time is cut into panes with a sketch each, and
 * a pane goes when its latest value is too old. In a delta it has no panes, only the rows that were added.
 */
export class Windowed<Kept extends Sketch> implements Total {
  #panes: Pane<Kept>[] = [];
  #answer: readonly Amount[] | undefined;

  constructor(
    private readonly sketching: Sketching<Kept>,
    private readonly windowMs: number,
    private readonly rows = sketching.empty(),
  ) {}

  get weight(): number {
    return this.rows.bytes;
  }

  add(value: Amount): void {
    this.rows.add(Number(value));
  }

  merge({ rows }: Windowed<Kept>, now: number): void {
    this.#forget(now);
    const paneMs = this.windowMs / MOST_PANES;
    let pane = this.#panes.at(-1);
    if (!pane || Math.floor(pane.until / paneMs) < Math.floor(now / paneMs))
      this.#panes.push((pane = { sketch: this.sketching.empty(), from: now, until: now }));
    pane.sketch.absorb([rows]);
    pane.until = now;
    this.#answer = undefined;
    while (this.#panes.length > FEWEST_PANES && this.#bytes() > SERIES_BYTES) this.#joinNarrowest();
  }

  save(): SavedTotal {
    return this.rows.save();
  }

  read(now: number): readonly Amount[] {
    this.#forget(now);
    if (this.#answer) return this.#answer;
    const whole = this.sketching.empty();
    whole.absorb(this.#panes.map(({ sketch }) => sketch));
    return (this.#answer = this.sketching.answer(whole));
  }

  #forget(now: number): void {
    // After the clock is set back, values from its future would stay for too long.
    const isRecent = ({ until }: Pane<Kept>): boolean => Math.abs(now - until) <= this.windowMs;
    if (this.#panes.every(isRecent)) return;
    this.#panes = this.#panes.filter(isRecent);
    this.#answer = undefined;
  }

  #bytes(): number {
    return this.#panes.reduce((bytes, { sketch }) => bytes + PANE_BYTES + sketch.bytes, 0);
  }

  #joinNarrowest(): void {
    const panes = this.#panes;
    // The newest is still filling.
    const spans = panes.slice(1, -1).map(({ until }, at) => until - (panes[at] as Pane<Kept>).from);
    const at = spans.indexOf(Math.min(...spans));
    const [earlier, later] = panes.slice(at, at + 2) as [Pane<Kept>, Pane<Kept>];
    earlier.sketch.absorb([later.sketch]);
    earlier.until = later.until;
    panes.splice(at + 1, 1);
  }
}

/** What the kinds that have a `window` share. */
export function windowed<Kept extends Sketch>(
  { window = DEFAULT_WINDOW_MS }: MetricSpec,
  sketching: Sketching<Kept>,
): Omit<Kind<Windowed<Kept>>, 'reads' | 'amountType' | 'subject' | 'parts'> & { windowMs: number } {
  return {
    windowMs: window,
    addsUp: false,
    isState: false,
    overflows: true,
    mostSeries: MOST_SERIES,
    empty: () => new Windowed(sketching, window),
    load: (saved) => new Windowed(sketching, window, sketching.load(saved)),
  };
}
