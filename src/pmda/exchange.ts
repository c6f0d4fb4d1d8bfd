import { withDeadline } from '../os/deadline.js';
import type { Catalogue } from './catalogue.js';
import type { Context } from './clients.js';

/** One request from pmcd. */
export interface Exchange {
  readonly catalogue: Catalogue;
  readonly client: Context;
  /** When the answer is due, on the clock of `performance.now`. */
  readonly dueAt: number;
  /** The error code to give the client for something thrown. */
  codeFor(error: unknown): number;
}

export function inTime<Result>(
  work: Result | Promise<Result>,
  { dueAt }: Exchange,
): Result | Promise<Result> {
  return work instanceof Promise ? withDeadline(work, dueAt - performance.now()) : work;
}
