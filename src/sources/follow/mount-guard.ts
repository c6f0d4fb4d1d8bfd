import { mayPassThrough, type Glob } from './glob.js';
import type { NetworkMounts } from './network-mounts.js';

export interface MountGuardOptions {
  readonly mounts: NetworkMounts;
  readonly glob: Glob;
  /** How long a mount may take to answer before `onSilence` is called. */
  readonly silentMs: number;
  readonly onSilence: (mountPoint: string) => void;
}

/**
 * Files are opened and read on the agent's loop, where a hung server would hold up everything. So those on a
 * network mount are touched only just after it has answered off the loop.
 */
export class MountGuard {
  #mountPoints: readonly string[] = [];
  #endWait = (): void => {};
  #callPending = false;
  #cancelled = false;

  constructor(private readonly options: MountGuardOptions) {}

  get isNeeded(): boolean {
    return this.#mountPoints.length > 0;
  }

  /** `paths` are those of the files met so far, with symlinks resolved, which may lead where the glob does not. */
  review(paths: readonly string[]): void {
    const { mounts, glob } = this.options;
    this.#mountPoints = mounts
      .list()
      .filter((mount) => mayPassThrough(glob, mount) || paths.some((path) => path.startsWith(`${mount}/`)));
  }

  /** Settles when all the mounts have answered. */
  async answers(): Promise<void> {
    for (const mountPoint of this.#mountPoints) await this.#ask(mountPoint);
  }

  /** As `answers`, but it also settles once cancelled. */
  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.#endWait = resolve;
      if (this.#cancelled) resolve();
      else void this.answers().then(resolve);
    });
  }

  /** Does nothing while an earlier call waits, so that calls cannot pile up behind a hung mount. */
  whenAnswered(callback: () => void): void {
    if (this.#callPending) return;
    this.#callPending = true;
    void this.answers().then(() => {
      this.#callPending = false;
      if (!this.#cancelled) callback();
    });
  }

  cancel(): void {
    this.#cancelled = true;
    this.#endWait();
  }

  async #ask(mountPoint: string): Promise<void> {
    const { mounts, silentMs, onSilence } = this.options;
    const timer = setTimeout(() => this.#cancelled || onSilence(mountPoint), silentMs).unref();
    await mounts.answer(mountPoint);
    clearTimeout(timer);
  }
}
