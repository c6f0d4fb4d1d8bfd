import { constants } from 'node:os';
import { reap, signalGroup, spawnLeader, type Exit, type Program } from '../os/spawn.js';
import { GRACE_MS, ensureWatchdog, guardGroup, releaseGroup } from './watchdog.js';

const { SIGCONT, SIGKILL, SIGTERM } = constants.signals;
const LEFTOVER_POLL_MS = 50;

/** A command and all that it starts. From its birth until it is empty, the watchdog knows of it. */
export class ProcessGroup {
  readonly pid: number;
  #killTimer: NodeJS.Timeout | undefined;
  #killed = false;

  constructor(program: Program, onLeaderExit: (exit: Exit) => void) {
    ensureWatchdog();
    this.pid = spawnLeader(program, onLeaderExit);
    guardGroup(this.pid);
  }

  /** Sends the signal now, and SIGKILL after the grace period. */
  terminate(signal: number, onKilled?: () => void): void {
    if (this.#killTimer) return;
    signalGroup(this.pid, signal);
    signalGroup(this.pid, SIGCONT);
    this.#killTimer = setTimeout(() => {
      signalGroup(this.pid, SIGKILL);
      this.#killed = true;
      onKilled?.();
    }, GRACE_MS);
  }

  /** Call once the leader has exited. Any member that outlives it is ended too. */
  dispose(): void {
    reap(this.pid);
    const check = (): void => {
      if (this.#killed || !signalGroup(this.pid, 0)) {
        clearTimeout(this.#killTimer);
        releaseGroup(this.pid);
        return;
      }
      this.terminate(SIGTERM);
      setTimeout(check, LEFTOVER_POLL_MS);
    };
    check();
  }
}
