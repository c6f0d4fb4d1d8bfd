import type { Slice } from '../slice.js';

export const TOO_LONG = 'it is too long';
export const TOO_SLOW = 'a regex or an expression took too long on it';

/** Cuts an input's backlog into records, and has a reader note each in a slice. */
export interface Records {
  /** It may be cut off anywhere. With a `fault`, each record is abandoned for that, and not read. */
  fill(slice: Slice, fault?: string): void;
  /** Whether the last `fill` got anywhere. */
  hasProgressed(slice: Slice): boolean;
  /** Abandons what `fill` is stuck at. */
  giveUp(slice: Slice): void;
  /** Ends a turn of work, and says how many bytes of the backlog it took. */
  settle(slice: Slice): number;
  /** Has any open record end after the lines that are now in the backlog. */
  end(): void;
  /** Whether there is work to do without further lines. */
  readonly isDue: boolean;
  /** The size of what `fill` reads next. */
  readonly nextBytes: number;
  /** Bytes that were taken, but would have to be read again after a restart. */
  readonly uncountedBytes: number;
  /** What else a restart needs, as data for JSON. */
  readonly saved: unknown;
  readonly timeoutMs: number | undefined;
}
