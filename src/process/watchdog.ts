import { closeSync, writeSync } from 'node:fs';
import { hideInheritedDescriptors, openPipe, setNonBlocking } from '../os/descriptors.js';
import { reap, signalGroup, spawnLeader } from '../os/spawn.js';

/** Between the polite signal and SIGKILL. */
export const GRACE_MS = 2000;

// It keeps a list of process groups, and ends them when its input closes: that is, when the agent is gone.
const SCRIPT = `
trap '' HUP INT TERM
groups=' '
while read -r change group; do
  case $change$groups in
    +*) groups="$groups$group " ;;
    -*" $group "*) groups="\${groups%%" $group "*} \${groups#*" $group "}" ;;
  esac
done
[ "$groups" != ' ' ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; kill -s CONT -- "-$group"; done
sleep ${GRACE_MS / 1000}
for group in $groups; do kill -s KILL -- "-$group"; done`;

const SIGKILL = 9;
const guarded = new Set<number>();
let watchdog: { readonly pid: number; readonly fd: number } | undefined;

/** Starts the one watchdog that serves every run, unless it is up. Throws if it cannot, and then nothing may run. */
export function ensureWatchdog(): void {
  if (watchdog) return;
  hideInheritedDescriptors();
  const { readFd, writeFd } = openPipe();
  try {
    const argv = ['/bin/sh', '-c', SCRIPT, 'pcp-pipe-watchdog'];
    const pid = spawnLeader(
      { argv, env: { PATH: '/usr/bin:/bin' }, descriptors: [readFd, null, null] },
      replace,
    );
    watchdog = { pid, fd: writeFd };
  } catch (error) {
    closeSync(writeFd);
    throw error;
  } finally {
    closeSync(readFd);
  }
  setNonBlocking(writeFd);
  for (const group of guarded) tell(`+ ${group}`);
}

function replace(): void {
  if (!watchdog) return;
  reap(watchdog.pid);
  closeSync(watchdog.fd);
  watchdog = undefined;
  const retry = (): void => {
    try {
      if (guarded.size > 0) ensureWatchdog();
    } catch {
      setTimeout(retry, 1000).unref();
    }
  };
  retry();
}

function tell(line: string): void {
  if (!watchdog) return;
  try {
    writeSync(watchdog.fd, `${line}\n`);
  } catch {
    // It is dead or stuck. Its replacement is told everything afresh.
    signalGroup(watchdog.pid, SIGKILL);
  }
}

export function guardGroup(group: number): void {
  guarded.add(group);
  tell(`+ ${group}`);
}

export function releaseGroup(group: number): void {
  guarded.delete(group);
  tell(`- ${group}`);
}
