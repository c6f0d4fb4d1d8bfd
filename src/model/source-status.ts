/** Each one's position is its value in `pipe.command.health`. */
export const SOURCE_STATES = ['ok', 'waiting', 'idle', 'behind', 'failing'] as const;

export interface Health {
  readonly state: (typeof SOURCE_STATES)[number];
  /** One of a fixed set of sentences, since it is public. */
  readonly reason: string;
}

/** The JSON in `pipe.source.details`. Times are in seconds since the epoch. */
export interface SourceDetails {
  /** Whether the caller may read the source, and so gets the keys that are marked private. */
  readonly permitted: boolean;
  /** Whether the worker has yet to send fresh counts, which a later fetch may bring. */
  readonly awaitsWorker: boolean;
  readonly lastRun?: {
    readonly time: number;
    readonly state: string;
    readonly status: number;
    /** Private. */
    readonly message?: string;
    /** Private, and under `stderr: false` for root alone. */
    readonly stderr?: string;
  };
  readonly counts?: RowCounts & { readonly since: number };
  /** Private: what is wrong now. */
  readonly problems?: readonly string[];
  /** Private: the last few things that went wrong once, such as a loss of lines. */
  readonly incidents?: readonly Incident[];
  /** Private. */
  readonly files?: readonly { readonly path: string; readonly unreadBytes: number }[];
  /** Private: a worker's `Findings` as JSON, which nobody has checked. */
  readonly findings?: string;
}

export interface RowCounts {
  readonly records: number;
  readonly metrics: readonly { readonly name: string; readonly fed: number }[];
}

export interface Incident {
  readonly time: number;
  readonly message: string;
}
