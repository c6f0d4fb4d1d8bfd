/** The most lines that wait for stragglers. Past it the oldest go on, which narrows the window. */
export const MAX_HELD_LINES = 250_000;
const MIN_SORTED_LINES = 4096;
const DAY_MS = 86_400_000;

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
  #held: Timed<Line>[] = [];
  #sortAt = MIN_SORTED_LINES;
  #newest = -Infinity;
  #releasedTo = -Infinity;
  /** Lines that jumped over a day ahead. One wrong date must not make all the rest late, so the next line decides. */
  #leap: Timed<Line>[] = [];

  constructor(
    private readonly windowMs: number,
    private readonly release: (timed: Timed<Line>) => void,
  ) {}

  add(time: number, line: Line): void {
    if (this.#leap.length > 0 && time !== this.#leap[0]?.time) this.#settleLeap(time);
    if (time > this.#newest + DAY_MS) {
      if (this.#leap.push({ time, misplaced: false, line }) >= MIN_SORTED_LINES) this.#settleLeap(time);
      return;
    }
    const misplaced = time < Math.max(this.#newest - this.windowMs, this.#releasedTo);
    this.#newest = Math.max(this.#newest, time);
    this.furthestBehindMs = Math.max(this.furthestBehindMs, this.#newest - time);
    this.#hold({ time: misplaced ? this.#newest : time, misplaced, line });
  }

  end(): void {
    this.#settleLeap(Infinity);
    this.#releaseUpTo(Infinity);
  }

  #settleLeap(nextTime: number): void {
    for (const { time, line } of this.#leap.splice(0)) {
      const misplaced = nextTime < time - DAY_MS;
      this.#newest = Math.max(this.#newest, misplaced ? nextTime : time);
      this.#hold({ time: this.#newest, misplaced, line });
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
