/** An odd line costs the shortcut as much as it saves on this many usual ones. */
const ODD_LINE_COST = 24;
const MOST_CREDIT = 64 * ODD_LINE_COST;
/** A lesson is a line that goes to the reader for its new values. At the start all are new, so some cost nothing. */
const FREE_LESSONS = 300;
/** In bytes. */
const [SHORTEST_REST, LONGEST_REST] = [8 * 1024, 2 * 1024 * 1024];

/** Leaves a log to the reader, for longer and longer, while the shortcut costs more than it saves. */
export class Patience {
  /** How many bytes to leave before the next try. */
  #rest = 0;
  /** In lines saved. */
  #credit = MOST_CREDIT;
  #freeLessons = FREE_LESSONS;
  #nextRest = SHORTEST_REST;

  get isResting(): boolean {
    return this.#rest > 0;
  }

  /** Leaves at most so many bytes to the reader, and says how many. */
  leave(most: number): number {
    const bytes = Math.min(most, this.#rest);
    this.#rest -= bytes;
    return bytes;
  }

  noteUsual(lines: number): void {
    this.#credit = Math.min(this.#credit + lines, MOST_CREDIT);
    if (this.#credit === MOST_CREDIT) this.#nextRest = SHORTEST_REST;
  }

  /** A line fitted, but its values were new. */
  noteLesson(): void {
    if (this.#freeLessons > 0) this.#freeLessons--;
    else this.noteOdd();
  }

  noteOdd(): void {
    this.#credit -= ODD_LINE_COST;
    if (this.#credit >= 0) return;
    this.#rest = this.#nextRest;
    this.#nextRest = Math.min(2 * this.#nextRest, LONGEST_REST);
    // Enough for the next try to outlast a few odd lines.
    this.#credit = 4 * ODD_LINE_COST;
  }
}
