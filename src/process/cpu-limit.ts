import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { formatDuration } from '../model/duration.js';
import type { Ending } from './ending.js';

const SOFT_LIMIT_STATUS = 128 + constants.signals.SIGXCPU;
const HARD_LIMIT_STATUS = 128 + constants.signals.SIGKILL;
const TICKS_PER_SECOND = 100;

/**
 * The ending to give in place of `ending` if the CPU limit caused it. A status alone cannot tell: a shell passes its
 * child's on as its own, and others send SIGKILL too. `pid` is the leader, which has exited and is not yet reaped.
 */
export function cpuLimitEnding({ state, status }: Ending, pid: number, seconds: number): Ending | undefined {
  if (state !== 'exited' && state !== 'signalled') return undefined;
  // The kernel enforces the limit by a coarser clock than /proc shows, so SIGXCPU can seem to come early.
  const reached =
    status === SOFT_LIMIT_STATUS
      ? cpuSecondsOf(pid) >= seconds / 2
      : status === HARD_LIMIT_STATUS && cpuSecondsOf(pid) >= seconds;
  if (!reached) return undefined;
  const message = `the command reached its CPU limit of ${formatDuration(seconds * 1000)}`;
  return { state: 'signalled', status: SOFT_LIMIT_STATUS, message };
}

/** With the children that it waited for. 0 if that cannot be read. */
function cpuSecondsOf(pid: number): number {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // utime, stime, cutime and cstime. The name before them may hold anything.
    const ticks = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16);
    return ticks.reduce((sum, field) => sum + Number(field), 0) / TICKS_PER_SECOND;
  } catch {
    return 0;
  }
}
