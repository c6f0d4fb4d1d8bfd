import { fstatSync, watch, type FSWatcher, type Stats } from 'node:fs';
import { Complaints } from './complaints.js';
import { FileSet } from './file-set.js';
import type { LogFile, OpenSink } from './log-file.js';
import { Lookout } from './lookout.js';
import { MountGuard } from './mount-guard.js';
import { hostMounts, type NetworkMounts } from './network-mounts.js';
import type { Bookmark } from './position.js';
import { withRights, type Rights } from './rights.js';
import { onTick } from './ticker.js';

const TIMING = {
  /** Between looks at the followed names. Open files are watched as well, where the kernel can. */
  scanMs: 1000,
  /** How many looks in a row may be mere glances, while nothing changes. */
  glances: 30,
  /** Between reads of a busy file, so that its lines come in batches. */
  gatherMs: 20,
  /** How long a file that lost its name may be quiet, since writers go on with it until told to reopen. */
  renamedMs: 60_000,
  /** Shorter, as an open descriptor keeps a removed file's space. */
  removedMs: 5000,
  /** How long a network mount may take to answer before that is a problem. */
  silentMs: 5000,
};

export interface FollowerOptions {
  /** An absolute path or glob. */
  readonly pattern: string;
  readonly from: 'start' | 'end';
  readonly bookmark?: Bookmark;
  /** Throws while the user is unknown. */
  readonly rights: () => Rights;
  readonly openSink: OpenSink;
  /**
   * Awaited after each chunk, and must leave no sink with pending bytes. `filesChanged` says that a file was
   * opened, truncated or closed.
   */
  readonly pause: (filesChanged: boolean) => Promise<void>;
  /** Called once for a problem, however long it lasts. */
  readonly warn: (message: string) => void;
  /** Called once each time that there comes to be no file to read, and no problem to explain it. */
  readonly onAbsence?: () => void;
  readonly mounts?: NetworkMounts;
  readonly timing?: Partial<typeof TIMING>;
}

/** Reads the lines that are added to some files, until stopped. */
export class Follower {
  readonly #files: FileSet;
  readonly #timing: typeof TIMING;
  readonly #lookout: Lookout;
  readonly #guard: MountGuard;
  readonly #complaints: Complaints;
  /** The files that have been read to their end. A watcher goes at its first event. */
  readonly #watchers = new Map<LogFile, FSWatcher | undefined>();
  /** When each file that lost its name last gave something. */
  readonly #quietSince = new WeakMap<LogFile, number>();
  #changesSeen = 0;
  #absent = false;
  #scanDue = true;
  #wake = (): void => {};
  #stopped = false;

  constructor(private readonly options: FollowerOptions) {
    this.#timing = { ...TIMING, ...options.timing };
    this.#lookout = new Lookout(this.#timing.glances);
    this.#complaints = new Complaints(options.warn);
    this.#files = new FileSet({
      ...options,
      renamedMs: this.#timing.renamedMs,
      complain: this.#complaints.add,
    });
    this.#guard = new MountGuard({
      mounts: options.mounts ?? hostMounts,
      glob: this.#files.glob,
      silentMs: this.#timing.silentMs,
      onSilence: (mountPoint) =>
        this.#complaints.add(options.pattern, new Error(`${mountPoint} does not answer`)),
    });
  }

  /** It covers exactly the lines that the sinks have counted. */
  get bookmark(): Bookmark | undefined {
    return this.#files.bookmark;
  }

  async run(): Promise<void> {
    const stopTicking = onTick(this.#timing.scanMs, () => this.#tick());
    try {
      this.#attempt(() => this.#guard.review(this.#files.paths));
      while (!this.#stopped) {
        if (this.#guard.isNeeded) await this.#guard.wait();
        await this.#pass();
        await this.#rest();
      }
    } finally {
      stopTicking();
      for (const watcher of this.#watchers.values()) watcher?.close();
      void this.#closeFiles();
    }
  }

  /** No line is passed on after this. */
  stop(): void {
    this.#stopped = true;
    this.#guard.cancel();
    this.#wake();
  }

  /** Closing can wait for a server too. */
  async #closeFiles(): Promise<void> {
    if (this.#guard.isNeeded) await this.#guard.answers();
    for (const file of this.#files.open.values()) this.#attempt(() => file.close());
  }

  async #pause(filesChanged: boolean): Promise<void> {
    await this.options.pause(filesChanged);
    if (this.#guard.isNeeded) await this.#guard.wait();
  }

  /** On a network mount even a glance has to wait for an answer. */
  #tick(): void {
    if (this.#guard.isNeeded) this.#guard.whenAnswered(() => this.#glance());
    else this.#glance();
  }

  #glance(): void {
    const unchanged = this.#lookout.canSkipScan(this.#files.consulted);
    if (unchanged && this.#files.isAtRest && this.#complaints.isEmpty) return;
    this.#scanDue = true;
    this.#wake();
  }

  /** Reads each file up to its present size, so that a flooded one starves no other. */
  async #pass(): Promise<void> {
    await this.#scanIfDue();
    if (this.#stopped) return;
    const unread = [...this.#files.open.values()].filter((file) => !this.#watchers.has(file));
    const looks = unread.map((file) => ({ file, stats: statusOf(file) }));
    for (const { file, stats } of looks.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)) {
      if (!(await this.#readTo(file, stats.size))) return;
    }
  }

  /** False if the pass must start over. */
  async #readTo(file: LogFile, size: number): Promise<boolean> {
    while (!this.#stopped) {
      const outcome = this.#read(file);
      if (outcome === 'truncated') {
        this.#files.restart(file);
        this.#scanDue = true;
        return false;
      }
      if (outcome === 'nothing') {
        this.#watch(file, size);
        return true;
      }
      this.#quietSince.delete(file);
      await this.#pause(false);
      if (file.end >= size) return true;
      await this.#scanIfDue();
    }
    return false;
  }

  #read(file: LogFile): ReturnType<LogFile['read']> {
    try {
      return file.read();
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
      this.#complaints.add(file.path, error);
      return 'nothing';
    }
  }

  #watch(file: LogFile, sizeSeen: number): void {
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(`/proc/self/fd/${file.fd}`, (event) => {
        if (event === 'rename') this.#scanDue = true;
        this.#unwatch(file);
        this.#wake();
      }).on('error', () => this.#unwatch(file));
    } catch {
      // The kernel limits watches. The next scan sees what this one would have.
    }
    this.#watchers.set(file, watcher);
    if (statusOf(file).size !== sizeSeen) this.#unwatch(file);
  }

  #unwatch(file: LogFile): void {
    this.#watchers.get(file)?.close();
    this.#watchers.delete(file);
  }

  async #scanIfDue(): Promise<void> {
    if (!this.#scanDue || this.#stopped) return;
    this.#scanDue = false;
    this.#scan();
    const now = performance.now();
    for (const file of this.#files.open.values()) this.#review(file, now);
    this.#noteAbsence();
    if (this.#changesSeen === this.#files.changes) return;
    this.#changesSeen = this.#files.changes;
    await this.#pause(true);
  }

  #scan(): void {
    this.#complaints.beginScan();
    this.#attempt(() => withRights(this.options.rights(), () => this.#files.scan()));
    this.#attempt(() => this.#guard.review(this.#files.paths));
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#complaints.add(this.options.pattern, error);
    }
  }

  #noteAbsence(): void {
    const absent = this.#files.isEmpty && this.#complaints.isEmpty;
    if (absent && !this.#absent) this.options.onAbsence?.();
    this.#absent = absent;
  }

  /** Notices what no watcher told of, as on a network file system, and lets go of files that are done with. */
  #review(file: LogFile, now: number): void {
    const { size, nlink } = statusOf(file);
    if (size !== file.end) this.#unwatch(file);
    if (this.#files.hasFollowedName(file)) return void this.#quietSince.delete(file);
    if (!this.#quietSince.has(file)) this.#quietSince.set(file, now);
    const quietMs = now - (this.#quietSince.get(file) ?? now);
    if (!this.#watchers.has(file) || quietMs < this.#timing[nlink > 0 ? 'renamedMs' : 'removedMs']) return;
    // A last line has to be counted before the position is put away, so it gets a scan of its own.
    if (file.flush()) return void this.#files.changes++;
    this.#unwatch(file);
    this.#files.retire(file, nlink > 0);
  }

  #rest(): Promise<void> | undefined {
    if (this.#stopped) return undefined;
    const busy = this.#scanDue || this.#watchers.size < this.#files.open.size;
    return new Promise((resolve) => {
      const timer = busy ? setTimeout(resolve, this.#timing.gatherMs) : undefined;
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** A network file system disowns a file that another host removed. */
function statusOf(file: LogFile): Pick<Stats, 'size' | 'nlink' | 'mtimeMs'> {
  try {
    return fstatSync(file.fd);
  } catch {
    return { size: file.end, nlink: 0, mtimeMs: 0 };
  }
}
