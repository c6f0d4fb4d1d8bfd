import type { Passage } from './worker/breadcrumb.js';
import type { Assignment, Commit, Order } from './worker/protocol.js';

/** A source's standing need of a worker. It outlives tasks and workers. */
export interface Job {
  readonly user: string;
  /** The network or FUSE mount that its files are on, if any. */
  mount(): string | undefined;
  /** Where to go on from: the last commit that was applied. */
  assignment(): Assignment;
  /** A task has been started, and can be sent orders. */
  onStart?(): void;
  /** Throws if it makes no sense. It may be applied only while `isCurrent`. */
  onCommit(commit: Commit, bytes: Buffer, isCurrent: () => boolean): Promise<void>;
  /** It has no worker that works, and why; or undefined when it has one again. */
  onTrouble(message: string | undefined): void;
}

type WithoutTask<One> = One extends Order ? Omit<One, 'task'> : never;

/** A job in the hands of a supervisor. */
export interface Placement {
  /** It is dropped while there is no worker, since each new task begins with all that it needs. */
  send(order: WithoutTask<Order>, attached?: readonly Buffer[]): void;
  /** Starts a new task from the last commit that was applied. */
  restart(): void;
  remove(): void;
}

/** What supervisors keep of a job. */
export interface JobRecord {
  readonly job: Job;
  /** 0 while it has none. */
  task: number;
  crashedAt?: Passage | undefined;
}
