/** How many later lines vote on whether a time is wrong. Up to half this many wrong times in a row are noticed. */
export const LOOK_AHEAD = 4096;
const DAY_MS = 86_400_000;

/** Finds the lines whose times are wrongly ahead, which would make all that follow seem late. */
export class Screen<Line> {
  readonly #times: number[] = [];
  readonly #lines: Line[] = [];
  /** Of the times that were believed. */
  #newest = -Infinity;

  constructor(
    private readonly windowMs: number,
    private readonly pass: (time: number, line: Line, isAhead: boolean) => void,
  ) {}

  add(time: number, line: Line): void {
    this.#times.push(time);
    if (this.#lines.push(line) === 2 * LOOK_AHEAD) this.#judge(LOOK_AHEAD);
  }

  end(): void {
    this.#judge(this.#lines.length);
  }

  #judge(count: number): void {
    const times = this.#times;
    const earliestFrom = Float64Array.from(times);
    for (let at = times.length - 2; at >= 0; at--)
      earliestFrom[at] = Math.min(times[at] as number, earliestFrom[at + 1] as number);
    // At the start there is no trusted time yet, so a line over a day before the median is taken to be wrong.
    const startsAt = this.#newest === -Infinity ? middleOf(times) - DAY_MS : 0;
    this.#lines.splice(0, count).forEach((line, at) => {
      const time = times[at] as number;
      const floor = this.#newest === -Infinity ? startsAt : this.#newest - this.windowMs;
      const isAhead = time > this.#newest && this.#isOutvoted(at, floor, earliestFrom);
      if (!isAhead) this.#newest = Math.max(this.#newest, time);
      this.pass(time, line, isAhead);
    });
    times.splice(0, count);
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
