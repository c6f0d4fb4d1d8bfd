import { MAX_LINE_BYTES } from '../lines/splitter.js';
import { PagePool } from './page.js';

export type Overflow = 'wait' | 'drop';

export interface Holder {
  readonly overflow: Overflow;
  readonly heldBytes: number;
  dropOldestPage(): void;
}

/** The part of `-m` that waiting queues share. Their records cannot be dropped, so they must not get all of it. */
const WAITING_FRACTION = 3 / 4;
const PAGE_BYTES = 16 * 1024;
const MAX_SPARE_PAGES = 256;
const RECORD_OVERHEAD_BYTES = 64;

/** Shares `-m` among all queues, and the pipes that have grown. */
export class Budget {
  readonly pages: PagePool;
  /** The longest line that one record carries. */
  readonly maxLineBytes: number;
  readonly #droppers = new Set<Holder>();
  readonly #held = { wait: 0, drop: 0 };

  constructor(readonly totalBytes: number) {
    this.pages = new PagePool(Math.min(PAGE_BYTES, Math.floor(totalBytes / 8)), MAX_SPARE_PAGES);
    this.maxLineBytes = Math.min(MAX_LINE_BYTES, totalBytes - RECORD_OVERHEAD_BYTES);
  }

  get heldBytes(): number {
    return this.#held.wait + this.#held.drop;
  }

  /**
   * The most that a queue could add. A waiting queue may hold half of what the other waiting queues leave of their
   * part, so there is always some left for a new run.
   */
  allowance({ overflow, heldBytes }: Pick<Holder, 'overflow' | 'heldBytes'>): number {
    if (overflow === 'drop') return this.totalBytes - this.#held.wait;
    const leftByOthers = this.totalBytes * WAITING_FRACTION - (this.#held.wait - heldBytes);
    return Math.floor(leftByOthers / 2) - heldBytes;
  }

  /** The most that a command's pipe may borrow: what a new waiting queue would get. */
  get lendableBytes(): number {
    return this.allowance({ overflow: 'wait', heldBytes: 0 });
  }

  /** Counts a grown pipe with the waiting queues, since its memory cannot be freed on demand either. */
  lend(bytes: number): void {
    this.makeRoom(bytes);
    this.#held.wait += bytes;
  }

  takeBack(bytes: number): void {
    this.#held.wait -= bytes;
  }

  /** Frees this much, within an allowance. The fullest dropping queue pays, so a flood costs a quiet source nothing. */
  makeRoom(bytes: number): void {
    while (this.heldBytes + bytes > this.totalBytes && this.#droppers.size > 0) {
      let fullest: Holder | undefined;
      for (const holder of this.#droppers)
        if (!fullest || holder.heldBytes > fullest.heldBytes) fullest = holder;
      fullest?.dropOldestPage();
    }
  }

  /** Call after `heldBytes` has changed by `change`. */
  account(holder: Holder, change: number): void {
    this.#held[holder.overflow] += change;
    if (holder.overflow === 'drop' && holder.heldBytes > 0) this.#droppers.add(holder);
    else this.#droppers.delete(holder);
  }
}
