import { Checkpoints, type FollowCheckpoint } from './checkpoint.js';
import { FileMoved } from './content.js';
import { Finder } from './finder.js';
import type { FolderStamp } from './folder.js';
import { findFile, type Found } from './found.js';
import { matchesGlob, parseGlob } from './glob.js';
import { LogFile } from './log-file.js';
import { MAX_PROBLEMS, FollowProblems } from './problems.js';
import { isCompressed } from './rotated-names.js';
import { planReading, type Carrier, type Plan } from './rotation.js';
import type { Host } from './sink.js';

/** Files that have lost their names. Past the first, more wait their turn; past the second, those read are closed. */
const MAX_ROTATED_TO_OPEN = 100;
const MAX_ROTATED_OPEN = 1000;
/** While files keep moving, those that are open are read after this many tries at a search. */
const MAX_TRIES = 10;

export interface FileSetOptions {
  /** Absolute paths or globs. */
  readonly patterns: readonly string[];
  readonly from: 'start' | 'end';
  readonly checkpoint?: FollowCheckpoint | undefined;
}

const byAge = ([, a]: readonly [number, Carrier], [, b]: readonly [number, Carrier]): number =>
  a.file.mtime - b.file.mtime;

/** A source's files: it searches for them, opens those that have lines to give, and closes them. */
export class FileSet {
  /** By their checkpoints' ids. */
  readonly open = new Map<number, LogFile>();
  readonly checkpoints: Checkpoints;
  readonly problems: FollowProblems;
  /** The files and folders that the last scan looked at. */
  consulted: readonly string[] = [];
  #plan: Pick<Plan, 'carriers' | 'logs'> = { carriers: new Map(), logs: new Map() };
  /** Names and folders as the last search saw them. It is cleared to ask for another. */
  #searched: { readonly names: string; readonly stamps: readonly FolderStamp[] } | undefined;
  /** The files that have lines to give and are not open, the oldest first. */
  #waiting: (readonly [number, Carrier])[] = [];
  /** For each log, the file that last gave lines. */
  readonly #lastRead = new Map<string | undefined, number>();
  /** Each log's latest file that has been closed. A writer that was never told to reopen may go on with it. */
  #closedLast: readonly Found[] = [];
  #tries = 0;
  /** What the last try found, if its folders were changing. */
  #unsettled: string | undefined;

  constructor(
    private readonly options: FileSetOptions,
    private readonly host: Host,
  ) {
    this.checkpoints = new Checkpoints(options.checkpoint);
    this.problems = new FollowProblems((message) => host.notify({ message, isFailure: true }));
  }

  /** Whether scans have nothing to do until a path in `consulted` changes. */
  get isAtRest(): boolean {
    return (
      !!this.#searched && !this.problems.first && this.#waiting.length === 0 && this.#rotatedCount() === 0
    );
  }

  /** Whether there is no file to read, under any name. */
  get isEmpty(): boolean {
    return this.open.size === 0 && this.#waiting.length === 0 && !this.#searched?.names;
  }

  /** Whether rotated files should be closed as soon as they have been read, to make room. */
  get isCrowded(): boolean {
    return this.#waiting.length > 0 || this.#rotatedCount() > MAX_ROTATED_OPEN;
  }

  get waiting(): Carrier[] {
    return this.#waiting.map(([, carrier]) => carrier);
  }

  carrierOf({ id }: LogFile): Carrier | undefined {
    return this.#plan.carriers.get(id);
  }

  noteRead({ id }: LogFile): void {
    this.#lastRead.set(this.#plan.logs.get(id), id);
  }

  /** Finds what has come, gone or moved. False if things are still moving, and it should be tried again soon. */
  scan(): boolean {
    const { patterns } = this.options;
    if (this.#tries === 0) this.problems.beginScan();
    try {
      const followed = Array.from(this.checkpoints.files.values(), ({ path, name = path }) => name);
      const finder = new Finder(patterns, followed, this.problems.add);
      const names = finder.matches.map(({ path, identity }) => `${path} ${identity}`).join('\n');
      const isAsItWas =
        this.#closedLast.every(({ path, size }) => findFile(path)?.size === size) &&
        names === this.#searched?.names &&
        this.#searched.stamps.every(({ isCurrent }) => isCurrent);
      if (!isAsItWas && !this.#search(finder, names)) throw new FileMoved();
    } catch (error) {
      this.#searched = undefined;
      if (error instanceof FileMoved && ++this.#tries <= MAX_TRIES) return false;
      if (!(error instanceof FileMoved)) this.problems.add(patterns.join(', '), error);
    }
    this.#tries = 0;
    this.openWaiting();
    return true;
  }

  askForSearch(): void {
    this.#searched = undefined;
  }

  /** Opens the files that wait, as far as there is room. */
  openWaiting(): void {
    let room = MAX_ROTATED_TO_OPEN - this.#rotatedCount();
    const waiting = this.#waiting;
    this.#waiting = waiting.filter(([, { isNamed }]) => !isNamed && room-- <= 0);
    const left = new Set(this.#waiting);
    for (const [id, carrier] of waiting.filter((one) => !left.has(one))) {
      const stateBefore = (): unknown =>
        this.checkpoints.files.get(this.#lastRead.get(this.#plan.logs.get(id)) ?? -1)?.table;
      try {
        this.open.set(id, new LogFile(id, carrier, this.checkpoints, this.host, stateBefore));
      } catch (error) {
        if (!(error instanceof FileMoved)) this.problems.add(carrier.file.path, error);
        this.askForSearch();
      }
    }
  }

  /** `isDone` says that all of its lines have been counted, and `hasContent` that the file still holds them. */
  close(file: LogFile, { isDone, hasContent }: { isDone: boolean; hasContent: boolean }): void {
    const { checkpoint, status } = file;
    const place = hasContent ? { mtime: status.mtime, size: status.size } : { inode: undefined };
    this.checkpoints.put({ ...checkpoint, ...place, role: isDone ? 'done' : undefined });
    this.open.delete(file.id);
    file.close();
    this.askForSearch();
  }

  #search(finder: Finder, names: string): boolean {
    const { checkpoints, open } = this;
    const { patterns, from } = this.options;
    const covered = patterns.filter((pattern) => checkpoints.pattern.split('\n').includes(pattern));
    const globs = covered.map(parseGlob);
    const isFirstLook = (path: string): boolean => !globs.some((glob) => matchesGlob(glob, path));
    const plan = planReading({ finder, checkpoints, open, from, isFirstLook });
    // A file can slip past a listing that is made while it is renamed, but hardly past two in the same way.
    const seen = `${names}\n${finder.seen.join('\n')}`;
    const hasSettled = seen === this.#unsettled || finder.stamps.every(({ isCurrent }) => isCurrent);
    this.#unsettled = hasSettled ? undefined : seen;
    if (!plan || !hasSettled) return false;

    for (const id of checkpoints.files.keys()) if (!plan.checkpoints.has(id)) checkpoints.forget(id);
    for (const checkpoint of plan.checkpoints.values()) checkpoints.put(checkpoint);
    checkpoints.seenUntil = plan.seenUntil;
    checkpoints.pattern = patterns
      .filter((pattern) => covered.includes(pattern) || !finder.hidden.has(pattern))
      .join('\n');
    this.#reportLosses(plan.losses);

    // Only the facts are kept, not the contents that the search compared.
    const carriers = Array.from(
      plan.carriers,
      ([id, { file, isNamed, hasRotatedName }]) => [id, { file, isNamed, hasRotatedName }] as const,
    );
    this.#plan = { carriers: new Map(carriers), logs: plan.logs };
    this.#waiting = carriers.filter(([id]) => !open.has(id) && !checkpoints.files.get(id)?.role).sort(byAge);
    this.#searched = plan.isProvisional ? undefined : { names, stamps: finder.stamps };
    const closed = carriers.filter(([id]) => checkpoints.files.get(id)?.role === 'done').sort(byAge);
    const latest = new Map(closed.map(([id, { file }]) => [plan.logs.get(id), file]));
    this.#closedLast = [...latest.values()].filter(({ path }) => !isCompressed(path));
    this.consulted = [...finder.consulted, ...this.#closedLast.map(({ path }) => path)];
    return true;
  }

  #reportLosses(losses: Plan['losses']): void {
    const messages = Array.from(losses, ([log, reason]) => `lines of ${log} may be lost: ${reason}`);
    const more =
      messages.length > MAX_PROBLEMS
        ? [`lines of ${messages.length - MAX_PROBLEMS} more logs may be lost`]
        : [];
    for (const message of [...messages.slice(0, MAX_PROBLEMS), ...more])
      this.host.notify({ message, isFailure: true });
  }

  #rotatedCount(): number {
    return [...this.open.values()].filter((file) => !this.carrierOf(file)?.isNamed).length;
  }
}
