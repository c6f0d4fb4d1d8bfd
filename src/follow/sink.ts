import type { Opening } from '../extract/parser.js';
import type { BatchReceiver } from '../lines/splitter.js';
import type { CheckpointPatch } from './checkpoint.js';

/** Where the lines of one file, or of the journal, go to be counted. */
export interface Sink {
  readonly push: BatchReceiver;
  /** While a record is open: the silence after which `endRecord` is due. */
  readonly recordTimeoutMs: number | undefined;
  /** Of what was pushed, how much has yet to be looked at. */
  readonly pendingBytes: number;
  endRecord(): void;
  /** Counts all that was pushed. After each slice, and before that can be committed, it says how far it has come. */
  drain(onCounted: (bytes: number, state: unknown) => void): Promise<void>;
}

export interface SinkOpening extends Opening {
  /** Which file it is, and where in it: a record that crashes the worker is found again by these. */
  readonly id: number;
  readonly offset: number;
}

/** A message for the agent's log. */
export interface Notice {
  readonly message: string;
  readonly isFailure: boolean;
}

/** How things stand with a source's files. */
export interface Standing {
  /** Whether there is nothing to read, and no problem to explain it. */
  readonly isWaiting: boolean;
  /** The first thing that keeps a file from being followed. */
  readonly problem?: string | undefined;
  readonly unreadBytes: number;
  /** Some of the files, those with the most unread first. */
  readonly files: readonly { readonly path: string; readonly unreadBytes: number }[];
}

/** Follows files or the journal. */
export interface Reader {
  readonly standing: Standing;
  /** It ends only when `Host.turn` throws. */
  run(): Promise<never>;
  /** Ends its rest, so that it asks for a turn. */
  wake(): void;
  /** What has changed in the checkpoints. They cover exactly the lines that the sinks have counted. */
  takePatch(): CheckpointPatch | undefined;
}

/** What a reader needs of the worker that it runs in. */
export interface Host {
  /** Whether someone waits for the lines themselves. */
  readonly isWatched: boolean;
  /** Settles when the source may work for a few milliseconds. It throws once the source has been stopped. */
  turn(): Promise<void>;
  /** Runs a little work out of turn, as this source's, so that it gets the blame for a hang. */
  aside(work: () => void): void;
  openSink(opening: SinkOpening): Sink;
  notify(notice: Notice): void;
  /** Asks for a commit: at once when files have come or gone, and otherwise soon. */
  commit(when: 'now' | 'soon'): void;
}
