import { messageOf } from '../model/errors.js';

/** In one scan. Whoever can write a followed folder must not be able to fill the log through its names. */
export const MAX_PROBLEMS = 10;
const MORE_PROBLEMS = 'cannot follow more files, which are not listed';

/** What keeps files from being followed. It tells of each problem once, however many scans it lasts. */
export class FollowProblems {
  #current = new Set<string>();
  #earlier = new Set<string>();

  constructor(private readonly tell: (message: string) => void) {}

  /** Since the last scan began. */
  get first(): string | undefined {
    return this.#current.values().next().value;
  }

  beginScan(): void {
    [this.#earlier, this.#current] = [this.#current, new Set()];
  }

  readonly add = (path: string, error: unknown): void => {
    const own = `cannot follow ${path}: ${messageOf(error)}`;
    const message = this.#current.size < MAX_PROBLEMS || this.#current.has(own) ? own : MORE_PROBLEMS;
    if (!this.#current.has(message) && !this.#earlier.has(message)) this.tell(message);
    this.#current.add(message);
  };
}
