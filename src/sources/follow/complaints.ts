import { messageOf } from '../../model/errors.js';

/** In one scan. Whoever can write a followed folder must not be able to fill the log through its names. */
const MAX_PROBLEMS = 10;
const MORE_PROBLEMS = 'cannot follow more files, which are not listed';

/** Tells of each problem once, however many scans it lasts. */
export class Complaints {
  #current = new Set<string>();
  #earlier = new Set<string>();

  constructor(private readonly warn: (message: string) => void) {}

  /** Since the last scan began. */
  get isEmpty(): boolean {
    return this.#current.size === 0;
  }

  beginScan(): void {
    [this.#earlier, this.#current] = [this.#current, new Set()];
  }

  readonly add = (path: string, error: unknown): void => {
    const own = `cannot follow ${path}: ${messageOf(error)}`;
    const message = this.#current.size < MAX_PROBLEMS || this.#current.has(own) ? own : MORE_PROBLEMS;
    const isNews = !this.#current.has(message) && !this.#earlier.has(message);
    // Deferred, so that the caller's code never runs with the user's rights.
    if (isNews) queueMicrotask(() => this.warn(message));
    this.#current.add(message);
  };
}
