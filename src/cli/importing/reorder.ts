import { LOOK_AHEAD, Screen } from './screen.js';

/** The most lines that wait for stragglers. Past it the oldest go on, which narrows the window. */
export const MAX_HELD_LINES = 250_000;
/** Few, so that most lines are dropped before the garbage collector has to move them. */
const MIN_SORTED_LINES = 256;

export interface Timed<Line> {
  readonly time: number;
  /** It is too far out of order for its own time, and has that of the lines around it. */
  readonly misplaced: boolean;
  readonly line: Line;
}

/** Puts lines in order of time, within a window. Lines with equal times keep their order. */
export class Reorderer<Line> {
  /** The window that would have been enough. */
  furthestBehindMs = 0;
  furthestAheadMs = 0;
  #held: Timed<Line>[] = [];
  #sortAt = MIN_SORTED_LINES;
  #newest = -Infinity;
  #releasedTo = -Infinity;
  readonly #screen: Screen<Line>;
  /** Lines that are wrongly ahead, and wait for the time of the next that is not. */
  readonly #ahead: { time: number; line: Line }[] = [];

  constructor(
    private readonly windowMs: number,
    private readonly release: (timed: Timed<Line>) => void,
  ) {
    this.#screen = new Screen(windowMs, (time, line, isAhead) =>
      isAhead ? this.#putAside(time, line) : this.#place(time, line),
    );
  }

  add(time: number, line: Line): void {
    this.#screen.add(time, line);
  }

  end(): void {
    this.#screen.end();
    this.#releaseUpTo(Infinity);
  }

  #place(time: number, line: Line): void {
    const misplaced = time < Math.max(this.#newest - this.windowMs, this.#releasedTo);
    this.#newest = Math.max(this.#newest, time);
    this.furthestBehindMs = Math.max(this.furthestBehindMs, this.#newest - time);
    if (this.#ahead.length > 0) this.#placeThoseAhead();
    this.#hold({ time: misplaced ? this.#newest : time, misplaced, line });
  }

  #putAside(time: number, line: Line): void {
    if (this.#ahead.length < LOOK_AHEAD) this.#ahead.push({ time, line });
    // A log that runs backwards has no line to believe before its last.
    else this.#place(time, line);
  }

  #placeThoseAhead(): void {
    for (const { time, line } of this.#ahead.splice(0)) {
      this.furthestAheadMs = Math.max(this.furthestAheadMs, time - this.#newest);
      this.#hold({ time: this.#newest, misplaced: true, line });
    }
  }

  #hold(timed: Timed<Line>): void {
    if (this.#held.push(timed) >= this.#sortAt) this.#releaseUpTo(this.#newest - this.windowMs);
  }

  #releaseUpTo(horizon: number): void {
    const held = this.#held.sort((a, b) => a.time - b.time);
    const excess = held.length - MAX_HELD_LINES;
    const due = held.splice(0, Math.max(excess, 1 + held.findLastIndex(({ time }) => time <= horizon)));
    // Sorting again only after the list has grown by a share keeps the cost for each line constant.
    this.#sortAt = held.length + Math.max(MIN_SORTED_LINES, held.length >> 2);
    this.#releasedTo = due.at(-1)?.time ?? this.#releasedTo;
    for (const timed of due) this.release(timed);
  }
}
