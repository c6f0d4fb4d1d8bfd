import type { Standing } from '../follow/sink.js';

/** What a source's worker has lately told of it. */
export class Activity {
  /** Why it has no worker that works. */
  trouble: string | undefined;
  standing: Standing | undefined;
  /** The latest findings of its `Diagnosis`, as JSON. */
  findings: string | undefined;
  /** When a line was last counted, in ms since the epoch. */
  lastLineAt: number | undefined;
}
