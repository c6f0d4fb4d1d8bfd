import { libc, systemError } from '../../os/libc.js';
import { lowerLimit } from '../../os/own-limits.js';
import { PR_CAPBSET_DROP, PR_SET_DUMPABLE, prctl } from '../../os/prctl.js';

/** Version 3, for this thread. */
const CAPABILITY_HEADER = Uint32Array.of(0x20080522, 0);
/** The heap has a limit of its own. This one stops buffers too. */
const MAX_DATA_BYTES = 2 * 2 ** 30;

const capset = libc<(header: Uint32Array, sets: Uint32Array) => number>('int capset(void *, void *)');

export interface Ids {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

/**
 * Takes on a user's ids for good, if it is given any. It is done here and not by `setpriv`, since that user need not
 * be able to read Node or our code, and so that no process of that user has a moment in which to trace this one.
 */
export function confine(ids: Ids | null): void {
  // Unheard, this signal has Node open a debugger port to every local user.
  process.on('SIGUSR1', () => {});
  lowerLimit('memory', MAX_DATA_BYTES);
  for (let capability = 0; prctl(PR_CAPBSET_DROP, capability) === 0;) capability++;
  if (ids) {
    process.setgroups?.([...ids.groups]);
    process.setgid?.(ids.gid);
    process.setuid?.(ids.uid);
  }
  if (capset(CAPABILITY_HEADER, new Uint32Array(6)) !== 0) throw systemError('capset');
  if (prctl(PR_SET_DUMPABLE, 0) !== 0) throw systemError('prctl');
}
