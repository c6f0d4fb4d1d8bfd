import { watch, type FSWatcher } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Rest } from '../os/rest.js';
import type { CheckpointPatch } from './checkpoint.js';
import { FileSet, type FileSetOptions } from './file-set.js';
import { SETTLE_MS } from './folder.js';
import type { LogFile } from './log-file.js';
import type { Host, Reader, Standing } from './sink.js';
import { appearanceWith, onTick, type Appearance } from './ticks.js';

const TIMING = {
  /** Between looks at the followed names. Open files are watched as well, where the kernel can. */
  scanMs: 1000,
  /** How many looks in a row may find nothing changed before there is a scan anyway. */
  calmLooks: 30,
  /** Between reads of a busy file, so that its lines come in batches. */
  gatherMs: 20,
  /** It grows to this while the file stays busy and nobody waits for its lines. A truncation can lose as much. */
  longestGatherMs: 100,
  /** After such a silence, no more lines are expected behind the new ones, so the file is watched again at once. */
  quietMs: 500,
  /** How long a file that lost its name may be quiet, since writers go on with it until told to reopen. */
  renamedMs: 60_000,
  /** Shorter, as an open descriptor keeps a removed file's space. */
  removedMs: 5000,
};
/** File times are coarse, so one scan may miss a change that leaves them as they were. A later one cannot. */
const SCANS_AFTER_CHANGE = 2;
/** A source with a huge folder spends at most about a tenth of the time on scans that no file asked for. */
const REST_PER_SCAN = 10;
/** A file that had no unread line this lately is taken to have lost none to a truncation. */
const PROMPT_MS = 2000;
const FILES_SHOWN = 20;

export interface FollowerOptions extends FileSetOptions {
  readonly timing?: Partial<typeof TIMING>;
}

/** What the follower knows of an open file. Times are those of `performance.now`. */
interface Watch {
  /** Absent unless the file has been read to its end. The watcher goes at its first event. */
  idle?: { readonly watcher: FSWatcher | undefined; readonly size: number; readonly mtime: number };
  caughtUpAt: number;
  readAt: number;
  /** When it last gave lines or had a followed name. */
  activeAt: number;
}

/** Reads the lines that are added to some files, until its host stops it. `rotation.ts` decides which files. */
export class Follower implements Reader {
  readonly #files: FileSet;
  readonly #timing: typeof TIMING;
  readonly #watches = new WeakMap<LogFile, Watch>();
  #appearance = '';
  #scansOwed = 0;
  #calmLooks = 0;
  /** When a look last found nothing changed. */
  #calmAt = -Infinity;
  #restUntil = 0;
  #scanDue = true;
  #wasWaiting = false;
  #busyPasses = 0;
  readonly #rest = new Rest();

  constructor(
    private readonly options: FollowerOptions,
    private readonly host: Host,
  ) {
    this.#timing = { ...TIMING, ...options.timing };
    this.#files = new FileSet(options, host);
  }

  get standing(): Standing {
    const open = Array.from(this.#files.open.values(), (file) => ({
      path: this.#files.carrierOf(file)?.file.path ?? file.checkpoint.path,
      unreadBytes: file.unreadBytes,
    }));
    const files = [
      ...open,
      ...this.#files.waiting.map(({ file }) => ({ path: file.path, unreadBytes: file.size })),
    ];
    return {
      isWaiting: this.#wasWaiting,
      problem: this.#files.problems.first,
      unreadBytes: files.reduce((sum, { unreadBytes }) => sum + unreadBytes, 0),
      files: files.sort((a, b) => b.unreadBytes - a.unreadBytes).slice(0, FILES_SHOWN),
    };
  }

  takePatch(): CheckpointPatch | undefined {
    return this.#files.checkpoints.takePatch();
  }

  async run(): Promise<never> {
    const stopTicking = onTick(this.#timing.scanMs, (of) => this.host.aside(() => this.#look(of)));
    try {
      for (;;) {
        await this.host.turn();
        await this.#pass();
        await this.#rest.for(this.#restMs());
      }
    } finally {
      stopTicking();
      this.host.aside(() => this.#files.open.forEach((file) => this.#close(file, false, true)));
    }
  }

  wake(): void {
    this.#rest.wake();
  }

  /** Asks for a scan unless it would find nothing new, which this tells for a fraction of the cost. */
  #look(appearanceOf: Appearance): void {
    // A file whose last change was a write that has been read looks the same at any size.
    const read = new Map<string, string | undefined>();
    for (const file of this.#files.open.values()) {
      const [{ idle }, { inode }] = [this.#watchOf(file), file.checkpoint];
      if (idle) read.set(appearanceWith(inode, idle.size, idle.mtime), inode);
    }
    const appearance = this.#files.consulted
      .map(appearanceOf)
      .map((own) => read.get(own) ?? own)
      .join();
    const now = performance.now();
    if (appearance === this.#appearance) this.#calmAt = now;
    else this.#scansOwed = SCANS_AFTER_CHANGE;
    this.#appearance = appearance;
    const isCalm = this.#scansOwed <= 0 && this.#files.isAtRest && this.#calmLooks++ < this.#timing.calmLooks;
    if (isCalm || now < this.#restUntil) return;
    this.#scansOwed--;
    this.#calmLooks = 0;
    this.#scanDue = true;
    this.#rest.wake();
  }

  /** Reads each file up to its present size, the oldest first, so that a flooded one starves no other. */
  async #pass(): Promise<void> {
    await this.#scanIfDue();
    const unread = [...this.#files.open.values()].filter((file) => !this.#watchOf(file).idle);
    for (const file of unread) file.look();
    for (const file of unread.sort((a, b) => a.status.mtime - b.status.mtime)) {
      if (!(await this.#readToEnd(file))) return;
    }
    for (const file of this.#files.open.values()) await this.#tendIdle(file);
    this.#files.openWaiting();
  }

  /** False if the pass must start over. */
  async #readToEnd(file: LogFile): Promise<boolean> {
    for (let left = file.unreadBytes; this.#files.open.get(file.id) === file;) {
      const before = file.unreadBytes;
      // Until a search has noted its first bytes, a truncation would not show in it.
      if (
        file.checkpoint.head === '' &&
        !file.isPacked &&
        this.#files.carrierOf(file) &&
        this.#isNews(file)
      ) {
        this.#files.askForSearch();
        this.#scanDue = true;
        return false;
      }
      const outcome =
        file.checkpoint.head === '' && file.status.size === 0 ? 'nothing' : await this.#read(file);
      if (outcome === 'truncated') this.#closeTruncated(file);
      if (outcome === 'nothing') await this.#reachEnd(file);
      if (outcome !== 'read') return outcome === 'nothing';
      const watch = this.#watchOf(file);
      const wasQuiet = performance.now() - watch.readAt >= this.#timing.quietMs;
      watch.readAt = watch.activeAt = performance.now();
      if (file.unreadBytes === 0) watch.caughtUpAt = watch.readAt;
      this.#files.noteRead(file);
      left -= before - file.unreadBytes;
      if (left <= 0 && !file.isPacked) {
        if (wasQuiet && file.unreadBytes === 0) await this.#reachEnd(file);
        return true;
      }
      await this.host.turn();
      await this.#scanIfDue();
    }
    return false;
  }

  #isNews({ status, checkpoint }: LogFile): boolean {
    return status.mtime !== checkpoint.mtime || status.size !== checkpoint.size;
  }

  async #read(file: LogFile): ReturnType<LogFile['read']> {
    try {
      return await file.read();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).errno === undefined) throw error;
      this.#files.problems.add(this.#files.carrierOf(file)?.file.path ?? file.checkpoint.path, error);
      this.host.commit('soon');
      return 'nothing';
    }
  }

  async #reachEnd(file: LogFile): Promise<void> {
    if (file.isPacked) return this.#finish(file);
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(`/proc/self/fd/${file.fd}`, (event) => {
        if (event === 'rename') this.#scanDue = true;
        this.#unwatch(file);
        this.#rest.wake();
      }).on('error', () => this.#unwatch(file));
    } catch {
      // The kernel limits watches. The next scan sees what this one would have.
    }
    Object.assign(this.#watchOf(file), { idle: { watcher, ...file.status }, caughtUpAt: performance.now() });
    this.#noticeChange(file);
  }

  /** Notices what no watcher told of, as on a network file system. */
  #noticeChange(file: LogFile): void {
    const { size, mtime } = file.look();
    const watch = this.#watchOf(file);
    if (size !== watch.idle?.size || mtime !== watch.idle.mtime) this.#unwatch(file);
    else watch.caughtUpAt = performance.now();
  }

  #unwatch(file: LogFile): void {
    const watch = this.#watchOf(file);
    watch.idle?.watcher?.close();
    watch.idle = undefined;
  }

  /** Ends a record that silence has left open, and lets go of a file that is done with. */
  async #tendIdle(file: LogFile): Promise<void> {
    const watch = this.#watchOf(file);
    const now = performance.now();
    if (!watch.idle) return;
    if (now - watch.readAt >= (file.recordTimeoutMs ?? Infinity)) await file.endRecord();
    if (this.#files.carrierOf(file)?.isNamed) return;
    const patienceMs = this.#timing[file.isRemoved ? 'removedMs' : 'renamedMs'];
    if (now - watch.activeAt >= patienceMs || this.#files.isCrowded) await this.#finish(file);
  }

  async #finish(file: LogFile): Promise<void> {
    await file.finish();
    this.#close(file, true, !file.isRemoved);
    this.host.commit('soon');
  }

  #closeTruncated(file: LogFile): void {
    const { offset, size = 0 } = file.checkpoint;
    const caughtUpAt = Math.max(this.#watchOf(file).caughtUpAt, this.#calmAt);
    this.#close(file, offset >= size && performance.now() - caughtUpAt < PROMPT_MS, false);
    this.#scanDue = true;
  }

  #close(file: LogFile, isDone: boolean, hasContent: boolean): void {
    this.#unwatch(file);
    this.#files.close(file, { isDone, hasContent });
  }

  async #scanIfDue(): Promise<void> {
    if (!this.#scanDue) return;
    while (!this.#scan()) {
      await delay(SETTLE_MS);
      await this.host.turn();
    }
    const isWaiting = this.#files.isEmpty && !this.#files.problems.first;
    const message = `no file matches ${this.options.patterns.join(', ')}; waiting for one`;
    if (isWaiting && !this.#wasWaiting) this.host.notify({ message, isFailure: false });
    this.#wasWaiting = isWaiting;
    // Before any more is read, so that a crash cannot lose a file that will have moved on by the next start.
    this.host.commit('now');
  }

  #scan(): boolean {
    const began = performance.now();
    for (const file of this.#files.open.values()) {
      if (this.#files.carrierOf(file)?.isNamed) this.#watchOf(file).activeAt = began;
      if (this.#watchOf(file).idle) this.#noticeChange(file);
      else file.look();
      if (!this.#watchOf(file).idle && this.#wasTruncated(file)) this.#closeTruncated(file);
      // An empty file that another host removed may have had lines since. Once closed, it is looked for among copies.
      else if (file.checkpoint.head === '' && !file.head()) this.#close(file, false, false);
    }
    this.#scanDue = false;
    const hasSettled = this.#files.scan();
    this.#restUntil = began + REST_PER_SCAN * (performance.now() - began);
    return hasSettled;
  }

  /** A file that cannot be read is reported by the read that follows. */
  #wasTruncated(file: LogFile): boolean {
    try {
      return file.wasTruncated();
    } catch {
      return false;
    }
  }

  #watchOf(file: LogFile): Watch {
    let watch = this.#watches.get(file);
    if (!watch) {
      const now = performance.now();
      // A file that lost its name long ago has no writer to wait for.
      const activeAt = now - Math.max(0, Date.now() - (this.#files.carrierOf(file)?.file.ctime ?? Infinity));
      this.#watches.set(file, (watch = { caughtUpAt: -Infinity, readAt: now, activeAt }));
    }
    return watch;
  }

  #restMs(): number {
    const { gatherMs, longestGatherMs } = this.#timing;
    const busyMs = this.host.isWatched
      ? gatherMs
      : Math.min(gatherMs * 2 ** this.#busyPasses, longestGatherMs);
    let ms = this.#scanDue ? gatherMs : Infinity;
    let isBusy = false;
    for (const file of this.#files.open.values()) {
      const { idle, readAt } = this.#watchOf(file);
      const untilRecordEnds = readAt + (file.recordTimeoutMs ?? Infinity) - performance.now();
      if (idle) ms = Math.min(ms, Math.max(untilRecordEnds, gatherMs));
      else ms = Math.min(ms, file.unreadBytes > 0 ? gatherMs : busyMs);
      isBusy ||= !idle;
    }
    this.#busyPasses = isBusy ? this.#busyPasses + 1 : 0;
    return ms;
  }
}
