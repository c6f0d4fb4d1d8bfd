export interface CallOptions {
  /** When it aborts, the call rejects with its reason. */
  readonly signal?: AbortSignal;
}

/** A connection to pmcd. Calls may overlap. */
export interface Pmcd extends Disposable {
  /** The current values of these metrics, or of all in a subtree: one entry for each instance. */
  fetch(names: readonly string[], options?: CallOptions): Promise<MetricValue[]>;
  /**
   * Starts one of the pipe agent's commands, or joins an always-on source. Rejects with the agent's reason.
   * `signal` holds for the whole run: it stops the command, and makes the loop over its lines throw.
   */
  run(name: string, values?: ParameterValues, options?: CallOptions): Promise<Run>;
  /** Ends the connection, and with it every run. */
  close(): void;
}

export interface MetricValue {
  readonly name: string;
  /** The instance's name, or undefined for a metric without instances. */
  readonly instance: string | undefined;
  /** A 64-bit integer is a bigint. */
  readonly value: number | bigint | string | Uint8Array;
}

type ParameterValue = string | number | bigint | boolean;

/** By name, where `undefined` leaves the default, or by position. */
export type ParameterValues =
  Readonly<Record<string, ParameterValue | undefined>> | readonly ParameterValue[];

/** A command's lines, for one loop. The command waits for a slow loop, and is stopped when the loop is left. */
export interface Run extends AsyncIterable<Line> {
  /** Resolves once the command has ended, whether well or not. With over 1 MiB of output unread, it cannot end. */
  readonly ended: Promise<RunEnding>;
  /** Stops the command. Its last output still comes. */
  stop(): void;
}

export interface Line {
  readonly stream: 'stdout' | 'stderr';
  /** As UTF-8, without the newline. */
  readonly line: string;
  /** When the agent read it. */
  readonly time: Date;
  /** Whether no newline followed: this is the end of the output, or a piece of a very long line. */
  readonly partial: boolean;
  /** How many lines the agent dropped just before this one. */
  readonly missed: number;
}

export interface RunEnding {
  /** A value of `pipe.run.state`, such as `exited`, or `lost` if the agent could no longer be asked. */
  readonly state: string;
  /** What `pcp-pipe run` would exit with. */
  readonly status: number;
  /** Why, unless the command ended by itself or as it was asked to. */
  readonly message?: string;
}
