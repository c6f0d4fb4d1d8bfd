import type { Command } from '../../config/command.js';
import type { BatchKind } from '../../lines/splitter.js';
import type { Metric } from '../../pmda/index.js';
import type { Ending } from '../../sources/process-ending.js';
import type { Stream } from '../../sources/process.js';
import type { Log } from '../log.js';

/** Serves a source's readers, and keeps its counts and audit lines. */
export interface SourceObserver {
  /** Once for each attempt to run the command, even one that fails at once, or to follow its files. */
  started(command: Command, pid?: number): void;
  /** A batch from the line splitter, lent for the call. */
  output(command: Command, bytes: Buffer, kind: BatchKind, stream: Stream): void;
  /** Once for each `started`. */
  ended(command: Command, ending: Ending): void;
}

export interface AlwaysOnOptions {
  readonly stateFolder: string;
  readonly log: Log;
  readonly observer: SourceObserver;
  /** Gives the agent the whole of `pipe.metrics.*`, whenever its names change. */
  onMetrics(metrics: readonly Metric[]): void;
}

/** The commands that the agent starts by itself. */
export class AlwaysOnSources {
  constructor(private readonly options: AlwaysOnOptions) {}

  /** Takes the always-on commands of each load. Calls never overlap. */
  apply(commands: readonly Command[]): Promise<void> {
    for (const { name } of commands)
      this.options.log.config.error(`${name}: this build starts no always-on source`);
    return Promise.resolve();
  }

  /** Lines that fed no metric, and values that were no number. Undefined for a command without metrics. */
  counts(name: string): { unmatched: number; skipped: number } | undefined {
    this.options.log.runs.trace(name);
    return undefined;
  }

  /** Signals every process and saves every total before it first waits. */
  stop(): Promise<void> {
    return Promise.resolve();
  }
}
