import type { Ending, StopCause } from '../../process/ending.js';
import type { Budget } from '../../queue/budget.js';
import type { OutputCounts } from '../../queue/line-queue.js';
import type { QueueReader } from '../../queue/reader.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Log } from '../log.js';

export type RunState =
  /** The client reads an always-on source just by fetching it. */
  | { readonly phase: 'listening' }
  /** The client's store was accepted. */
  | { readonly phase: 'running' }
  /** Lines may still await a fetch. */
  | { readonly phase: 'ended'; readonly ending: Ending };

/** One client's use of one command: a process of its own, or a place in an always-on source's queue. */
export interface Run {
  readonly instance: CommandInstance;
  /** Whether it is an always-on source, which other clients may read too. */
  readonly isShared: boolean;
  readonly state: RunState;
  readonly reader: QueueReader;
  /** What it has printed for this client. */
  readonly output: Pick<OutputCounts, 'lines' | 'bytes'>;
  /** The client is still fetching. */
  noteInterest(): void;
  /** What it prints on the way out still arrives. */
  stop(cause: StopCause): void;
  /** Nothing more arrives but END. */
  cutOff(cause: StopCause): void;
}

/** What all runs share. */
export interface RunServices {
  readonly budget: Budget;
  /** The event parameters. */
  readonly pmids: Readonly<Record<'stdout' | 'stderr' | 'partial' | 'nuls', number>>;
  readonly log: Log;
  readonly stallLimitMs: number;
}
