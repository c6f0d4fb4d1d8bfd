import { constants } from 'node:os';

/** Our own failures, as with `timeout` and `env`. */
export const OWN_FAILURE = 125;
const TIMED_OUT = 124;

/** `pipe.run.*`, as fetched. */
export interface RunReport {
  readonly state: string;
  readonly status?: number;
  readonly message?: string;
}

/** How a run ended, for its caller. */
export interface Ending {
  /** A `pipe.run.state`, or `lost` when the agent could no longer be asked. */
  readonly state: string;
  /** What to exit with. */
  readonly status: number;
  /** Why, unless the command ended by itself or as the caller asked. */
  readonly complaint?: string;
}

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** If the caller asked for a stop, `stop` is aborted with the name of the signal that made it ask. */
export function endingOf(name: string, { state, status, message }: RunReport, stop: AbortSignal): Ending {
  if (state === 'signalled' && status === signalStatus('SIGXCPU'))
    return { state, status, complaint: `${name}: ${message}` };
  if ((state === 'exited' || state === 'signalled') && status !== undefined) return { state, status };
  if (state === 'stopped' && stop.aborted) {
    return { state, status: status ?? signalStatus(stop.reason as NodeJS.Signals) };
  }
  const complaint = `${name}: ${message || state}`;
  return { state, status: state === 'timeout' ? TIMED_OUT : OWN_FAILURE, complaint };
}

export function lostEnding(complaint: string): Ending {
  return { state: 'lost', status: OWN_FAILURE, complaint };
}
