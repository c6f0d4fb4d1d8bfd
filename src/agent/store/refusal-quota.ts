import type { Log } from '../log.js';

const MAX_LOGGED = 300;
const PERIOD_MS = 60_000;

/** Anyone can be refused a thousand times a second. Each caller has a quota, so that none can hide another's lines. */
export class RefusalQuota {
  /** By uid, for the present period. Anonymous callers count as one. */
  readonly #counts = new Map<number | undefined, number>();

  constructor(private readonly log: Log) {}

  /** Counts a refusal, and says whether to log it. */
  allows(uid: number | undefined): boolean {
    const count = (this.#counts.get(uid) ?? 0) + 1;
    this.#counts.set(uid, count);
    if (count === 1) setTimeout(() => this.#counts.delete(uid), PERIOD_MS).unref();
    if (count === MAX_LOGGED + 1)
      this.log.access.warn("this caller's further refusals are not logged for up to a minute", { uid });
    return count <= MAX_LOGGED;
  }
}
