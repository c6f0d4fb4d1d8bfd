import { constants } from 'node:os';
import { formatDuration } from '../model/duration.js';
import { nameOfCode } from '../model/metric.js';
import type { Exit } from '../os/spawn.js';

export interface Ending {
  readonly state: 'exited' | 'signalled' | 'timeout' | 'stalled' | 'stopped' | 'failed' | 'refused';
  /** As a shell would give it: 128 plus a signal, 124 for a time limit, 125 to 127 if it never ran. */
  readonly status: number;
  readonly message: string;
  /** The status is a monitoring plugin's verdict on what it checks, and no failure of its own. */
  readonly isVerdict?: boolean;
  /** The last of its stderr: for the log if it is private, and of a source for `status` too. */
  readonly stderrTail?: string;
}

/** Why the agent ended a command. */
export type StopCause = Pick<Ending, 'state' | 'message'>;

const TIMEOUT_STATUS = 124;
export const NEVER_RAN_STATUS = 125;

export function isFailure({ state, status, isVerdict }: Ending): boolean {
  return state === 'exited' ? status !== 0 && !isVerdict : state !== 'stopped';
}

export function timeLimitPassed(ms: number): StopCause {
  return { state: 'timeout', message: `the time limit of ${formatDuration(ms)} passed` };
}

export function failedToStart(reason: string, status = NEVER_RAN_STATUS): Ending {
  return { state: 'failed', status, message: `the command could not start: ${reason}` };
}

export function endingOf(exit: Exit, cause: StopCause | undefined): Ending {
  const status = 'code' in exit ? exit.code : 128 + exit.signal;
  if (cause) return { ...cause, status: cause.state === 'timeout' ? TIMEOUT_STATUS : status };
  if ('code' in exit) {
    const hint = status === 127 ? ', which is how a shell says that a program was not found' : '';
    return { state: 'exited', status, message: `the command exited with status ${status}${hint}` };
  }
  const signal = nameOfCode(constants.signals, exit.signal) ?? `signal ${exit.signal}`;
  return { state: 'signalled', status, message: `the command was killed by ${signal}` };
}
