import type { Command } from '../config/command.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import type { BatchKind } from '../lines/splitter.js';
import type { Ending } from '../process/ending.js';
import type { Stream } from '../process/start.js';
import type { Activity } from './activity.js';
import type { SourceState } from './state.js';
import type { Commit } from './worker/protocol.js';
import type { Workers } from './workers.js';

/** Sees a source's lines and runs, whether or not it has metrics. */
export interface SourceObserver {
  /** Once for each attempt to run the command, even one that fails at once, or to follow its files. */
  started(command: Command, pid?: number): void;
  /** A batch from the line splitter, lent for the call. A followed file's come only while it `isWatched`. */
  output(command: Command, bytes: Buffer, kind: BatchKind, stream: Stream): void;
  isWatched(command: Command): boolean;
  /** A followed file's other lines. */
  unwatched?(command: Command, counts: Commit['unwatched']): void;
  /** Once for each `started`, after its lines have been counted. */
  ended(command: Command, ending: Ending): void;
  /** A message for the log about something that ends no run, such as a file that the user may not read. */
  notice(command: Command, message: string, isFailure: boolean): void;
}

/** What it takes to bring one command's lines to its observer and its totals, until `signal` says stop. */
export interface FeedContext {
  readonly command: Command;
  readonly observer: SourceObserver;
  readonly state: SourceState;
  readonly workers: Workers;
  readonly activity: Activity;
  /** Its reason is a `StopCause`. */
  readonly signal: AbortSignal;
  /** The rules that the store is defined by. Undefined for a command without metrics. */
  spec(): ExtractionSpec | undefined;
}

/** A command being run, or files being followed. */
export interface Feed {
  /** Settles once no line that comes from now on will be passed over as history. */
  readonly ready: Promise<unknown>;
  /** Settles when it has stopped, and its process has gone. */
  readonly done: Promise<void>;
  /** How much there is that has yet to be parsed. */
  readonly unreadBytes: number;
  /** Calls `redefine`, which changes `spec` and the store, between two lines: now, or when a scheduled run ends. */
  whenRulesMayChange(redefine: () => void): void;
  /** A reader has come. */
  noteReader(): void;
  /** Asks the worker for its findings, which come to `activity`. */
  explain(): void;
}
