import type { Tally } from '../queue/line-queue.js';
import type { QueueReader } from '../queue/reader.js';
import type { Ending, StopCause } from '../process/ending.js';
import type { Entry } from './registry.js';

/** What one client has of one command: a process of its own, or a place in an always-on source's stream. */
export interface Run {
  readonly entry: Entry;
  readonly reader: QueueReader;
  /** Undefined while it is going. */
  readonly ending: Ending | undefined;
  /** What it has printed for this client. */
  readonly output: Pick<Tally, 'lines' | 'bytes'>;
  /** Whether it is an always-on source, which other clients may read too. */
  readonly isShared: boolean;
  /** False for a stream that a client reads just by fetching it. */
  readonly wasStored: boolean;
  /** The client is still fetching. */
  noteInterest(): void;
  /** What it prints on the way out still arrives. */
  stop(cause: StopCause): void;
  /** Nothing more arrives but END. */
  cutOff(cause: StopCause): void;
}

/** The event parameters, by PMID. */
export type LinePmids = Readonly<Record<'stdout' | 'stderr' | 'partial', number>>;
