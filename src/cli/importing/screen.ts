/** A wrong time is known by the lines after it, so a run of up to half this many can be told from a real leap. */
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
    // Before any line is believed, only the bulk of them can say which are wrongly behind.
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

  /** Whether believing it would make more lines late than agree with it. Those below `floor` are late either way. */
  #isOutvoted(at: number, floor: number, earliestFrom: Float64Array): boolean {
    const times = this.#times;
    const own = times[at] as number;
    const late = own - this.windowMs;
    // A tie goes to the line, unless it leaps by days.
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
