import type { Command } from '../config/command.js';
import type { BatchKind } from '../lines/splitter.js';
import { findUser, type Account } from '../os/accounts.js';
import type { Ending } from '../process/ending.js';
import type { Stream } from '../process/start.js';
import type { Tally } from './tally.js';

/** Sees a source's lines and runs, whether or not it has metrics. */
export interface SourceObserver {
  /** Once for each attempt to run the command, even one that fails at once, or to follow its files. */
  started(command: Command, pid?: number): void;
  /** A batch from the line splitter, lent for the call. */
  output(command: Command, bytes: Buffer, kind: BatchKind, stream: Stream): void;
  /** Once for each `started`, after its lines have been counted. */
  ended(command: Command, ending: Ending): void;
  /** Once for each problem that keeps a file from being followed. The following goes on. */
  failed?(command: Command, ending: Ending): void;
}

/** What it takes to bring one command's lines to its observer and its totals, until `signal` says stop. */
export interface Feed {
  readonly command: Command;
  readonly observer: SourceObserver;
  readonly tally: Tally;
  /** Its reason is a `StopCause`. */
  readonly signal: AbortSignal;
}

/** Rejects if there is none. */
export async function accountOf({ user }: Command): Promise<Account> {
  const account = await findUser(user);
  if (!account) throw new Error(`there is no user "${user}"`);
  return account;
}
