/** How many later lines vote on whether a time is wrong. Up to half this many wrong times in a row are noticed. */
export const LOOK_AHEAD = 4096;
const DAY_MS = 86_400_000;
/** A step forward by this part of the window needs no vote. If wrong, it can hurt only lines that were nearly too late. */
const SMALL_STEP = 1 / 8;

/** Finds the lines whose times are wrongly ahead, which would make all that follow seem late. */
export class Screen<Line> {
  readonly #times: number[] = [];
  readonly #lines: Line[] = [];
  /** Of the times that were believed. */
  #newest = -Infinity;

  constructor(
    private readonly windowMs: number,
    private readonly receive: (time: number, line: Line, isAhead: boolean) => void,
  ) {}

  add(time: number, line: Line): void {
    if (this.#lines.length === 0 && this.#isNear(time)) return this.#pass(time, line, false);
    this.#times.push(time);
    if (this.#lines.push(line) === 2 * LOOK_AHEAD) this.#judge(LOOK_AHEAD);
  }

  end(): void {
    this.#judge(this.#lines.length);
  }

  /** Passes on so many lines, and those after them that need no vote. */
  #judge(count: number): void {
    const times = this.#times;
    const earliestFrom = Float64Array.from(times);
    for (let at = times.length - 2; at >= 0; at--)
      earliestFrom[at] = Math.min(times[at] as number, earliestFrom[at + 1] as number);
    // At the start there is no trusted time yet, so a line over a day before the median is taken to be wrong.
    const startsAt = this.#newest === -Infinity ? middleOf(times) - DAY_MS : 0;
    let at = 0;
    for (const time of times) {
      const isNear = this.#isNear(time);
      if (at >= count && !isNear) break;
      const floor = this.#newest === -Infinity ? startsAt : this.#newest - this.windowMs;
      this.#pass(time, this.#lines[at] as Line, !isNear && this.#isOutvoted(at, floor, earliestFrom));
      at++;
    }
    times.splice(0, at);
    this.#lines.splice(0, at);
  }

  #isNear(time: number): boolean {
    return time <= this.#newest + SMALL_STEP * this.windowMs;
  }

  #pass(time: number, line: Line, isAhead: boolean): void {
    if (!isAhead) this.#newest = Math.max(this.#newest, time);
    this.receive(time, line, isAhead);
  }

  /**
   * Whether more of the later lines disagree with this line's time than agree. Those before `floor` are late whatever
   * is decided, and have no vote.
   */
  #isOutvoted(at: number, floor: number, earliestFrom: Float64Array): boolean {
    const times = this.#times;
    const own = times[at] as number;
    const late = own - this.windowMs;
    // In a tied vote the line's time is believed, unless it is over two days ahead.
    let lead = own - Math.max(floor, this.#newest) > 2 * DAY_MS ? 0 : 1;
    for (let next = at + 1; lead < times.length - next && (earliestFrom[next] as number) < late; next++) {
      const time = times[next] as number;
      if (time >= late) lead++;
      else if (time >= floor && --lead < 0) return true;
    }
    return false;
  }
}

function middleOf(times: readonly number[]): number {
  return Float64Array.from(times).sort()[times.length >> 1] ?? 0;
}
