import type { Feed } from '../series/delta.js';

/** What some lines in a row say, each a record, put by metric and not by line. */
export interface Stretch {
  readonly records: number;
  /** For each record, 1 if it fed a metric. */
  readonly fed: Uint8Array;
  /** How many of them do not fit the command's `match`. */
  unread: number;
  readonly feeds: Feed[];
  readonly misses: { readonly metric: number; readonly reason: string; readonly rows: number }[];
}
