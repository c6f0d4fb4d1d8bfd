import { basename, dirname, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import type { FileCheckpoint } from './checkpoint.js';
import { Content, FileMoved, looksBinary } from './content.js';
import type { Finder } from './finder.js';
import { findFile, type Found } from './found.js';
import { nameBeforeCompression, namesBeforeRotation, rotationNumber } from './rotated-names.js';

/** Rotated files that one search takes on for one log, and that a source may have yet to read in all. */
export const MAX_NEW_ROTATIONS = 1000;
const MAX_UNREAD_FILES = 6000;

/** A file that may hold a log's lines. */
export class Candidate {
  /** Of the checkpoint that it has been given. */
  id: number | undefined;
  /** Its place among all candidates, the oldest first. */
  order = 0;
  #content: Content | Error | undefined;

  constructor(
    readonly file: Found,
    /** Whether a pattern names it. */
    readonly isNamed: boolean,
    readonly realPath: string,
    /** The followed paths of which it has a rotated name. */
    readonly origins: readonly string[],
    /** The path that all the files of one log have in common. */
    readonly log: string,
    /** Whether that log's own lines are full of control characters. */
    private readonly isLogBinary: () => boolean,
  ) {}

  get hasRotatedName(): boolean {
    return this.origins.length > 0;
  }

  /** Undefined if it cannot be read. */
  get content(): Content | undefined {
    try {
      this.#content ??= this.#contentOf(this.file);
    } catch (error) {
      // A rotated file is judged only once, so not on a fault that may pass.
      if (error instanceof FileMoved || (this.hasRotatedName && errnoOf(error) !== 'EACCES')) throw error;
      this.#content = error as Error;
    }
    return this.#content instanceof Content ? this.#content : undefined;
  }

  get whyUnreadable(): string {
    return this.content ? 'is neither text nor gzip' : `cannot be read (${messageOf(this.#content)})`;
  }

  /** Whether it is the file that the checkpoint was taken of, given that it has the inode. */
  isStill(known: FileCheckpoint): boolean {
    // An inode is given out again, perhaps to a file with the same lines.
    if (known.born && this.file.born && this.file.born !== known.born) return false;
    if (known.role && this.file.mtime === known.mtime && this.file.size === known.size) return true;
    return this.content?.holds(known) ?? true;
  }

  /** Looks again whether it has what it had when this search first looked. */
  isStillWhole(known: FileCheckpoint | undefined): boolean {
    const now = findFile(this.file.path);
    if (now?.identity !== this.file.identity || now.size < this.file.size) return false;
    return !known || !this.content || this.#contentOf(now).holds(known);
  }

  #contentOf(file: Found): Content {
    return new Content(file, this.hasRotatedName, this.hasRotatedName && this.isLogBinary());
  }
}

/** The files that one search has to account for: those that the patterns name, and their rotations. */
export class Survey {
  /** The oldest first. */
  candidates: Candidate[] = [];
  /** For each log with more rotated files than may be taken on: the time of the latest that was left out. */
  readonly excess: { readonly log: string; readonly mtime: number; readonly reason: string }[] = [];
  /** Each followed path, with the real path that it leads to. */
  readonly #followed = new Map<string, string>();
  readonly #byIdentity = new Map<string, Candidate>();
  readonly #byInode = new Map<string, Candidate[]>();
  readonly #named = new Map<string, Candidate>();
  readonly #beingPacked = new Set<string>();
  readonly #binaryLogs: ReadonlySet<string>;
  #byLog = new Map<string, Candidate[]>();

  constructor(
    private readonly finder: Finder,
    checkpoints: readonly FileCheckpoint[],
  ) {
    for (const path of [...finder.expected, ...checkpoints.map(({ path }) => path)])
      this.#followed.set(path, path);
    for (const { path, realPath } of finder.matches)
      this.#followed.set(realPath, realPath).set(path, realPath);
    const binary = checkpoints.filter(({ head }) => looksBinary(Buffer.from(head, 'base64')));
    this.#binaryLogs = new Set(binary.map(({ path }) => this.logOf(path)));
    for (const match of finder.matches) this.#named.set(match.path, this.#add(match, true, match.realPath));
    for (const match of finder.matches)
      this.#named.set(match.realPath, this.#named.get(match.path) as Candidate);
    for (const path of this.#followed.keys()) {
      const rotations = finder.rotationsOf(path);
      const byPath = new Map(rotations.map((file) => [file.path, file]));
      for (const file of rotations) {
        const name = nameBeforeCompression(file.path);
        const source = name === file.path ? undefined : (byPath.get(name) ?? findFile(name));
        if (source && isBeingMadeOf(file, source)) this.#beingPacked.add(this.logOf(path));
        else this.#add(file, false, file.path);
      }
    }
  }

  logOf(path: string): string {
    // logrotate's `renamecopy` gives a file this name while it copies it.
    const passing = path.endsWith('.tmp') ? [path.slice(0, -'.tmp'.length)] : [];
    const [origin] = [...this.#originsOf(path), ...passing.filter((stem) => this.#followed.has(stem))];
    return origin === undefined ? (this.#followed.get(path) ?? path) : this.logOf(origin);
  }

  isBeingPacked(log: string): boolean {
    return this.#beingPacked.has(log);
  }

  /** The file that has a checkpoint's inode and passes the test, under any name. */
  find({ path, inode = '' }: FileCheckpoint, test: (one: Candidate) => boolean): Candidate | undefined {
    const sameInode = this.#byInode.get(inode);
    if (sameInode) return sameInode.find(test);
    const file = this.finder.renamed(path, inode);
    if (!file) return undefined;
    const renamed = new Candidate(file, false, file.path, [], this.logOf(path), () => false);
    return test(renamed) ? this.#keep(renamed) : undefined;
  }

  /** Call it once known files have their ids. Of the others, it keeps each log's latest, within the limits. */
  limitUnknownFiles(since: number, checkpoints: ReadonlyMap<number, FileCheckpoint>): void {
    let room = MAX_UNREAD_FILES - [...checkpoints.values()].filter(({ role }) => !role).length;
    const taken = new Map<string, number>();
    const latestFirst = this.candidates.sort(
      (a, b) =>
        b.file.mtime - a.file.mtime ||
        rotationNumber(a.file.path) - rotationNumber(b.file.path) ||
        a.file.path.length - b.file.path.length,
    );
    const kept = latestFirst.filter(({ id, isNamed, file: { mtime }, log }) => {
      if (id !== undefined || isNamed) return true;
      const count = (taken.get(log) ?? 0) + 1;
      taken.set(log, count);
      if (mtime < since) return count <= MAX_NEW_ROTATIONS;
      if (count <= MAX_NEW_ROTATIONS && room-- > 0) return true;
      const limit =
        count > MAX_NEW_ROTATIONS ? `${MAX_NEW_ROTATIONS} for one log` : `${MAX_UNREAD_FILES} for one source`;
      const reason = `there are more new rotated files than the limit of ${limit}, so the oldest are passed over`;
      if (this.excess.at(-1)?.log !== log) this.excess.push({ log, mtime, reason });
      return false;
    });
    this.candidates = kept.reverse();
    this.candidates.forEach((one, order) => (one.order = order));
    this.#byLog = new Map();
    for (const one of this.candidates)
      if (!this.#byLog.get(one.log)?.push(one)) this.#byLog.set(one.log, [one]);
  }

  /** The oldest first. */
  rotationsOf(log: string): Candidate[] {
    return this.#byLog.get(log)?.filter(({ hasRotatedName }) => hasRotatedName) ?? [];
  }

  /** What it could be a copy of: the file at its log's name, or one under a passing name such as `app.log.tmp`. */
  originalsOf({ origins, log }: Candidate): Candidate[] {
    const moving = this.#byLog
      .get(log)
      ?.filter(({ hasRotatedName, id }) => !hasRotatedName && id !== undefined);
    return [...new Set([...origins.flatMap((path) => this.#named.get(path) ?? []), ...(moving ?? [])])];
  }

  #originsOf(path: string): string[] {
    const paths = namesBeforeRotation(basename(path)).map((name) => join(dirname(path), name));
    return paths.filter((origin) => this.#followed.has(origin));
  }

  #add(file: Found, isNamed: boolean, realPath: string): Candidate {
    const log = this.logOf(file.path);
    const isLogBinary = (): boolean =>
      this.#binaryLogs.has(log) || looksBinary(this.#named.get(log)?.content?.head ?? Buffer.alloc(0));
    const known = this.#byIdentity.get(file.identity);
    return (
      known ??
      this.#keep(new Candidate(file, isNamed, realPath, this.#originsOf(file.path), log, isLogBinary))
    );
  }

  #keep(one: Candidate): Candidate {
    const { identity, inode } = one.file;
    this.candidates.push(one);
    this.#byIdentity.set(identity, one);
    this.#byInode.set(inode, [...(this.#byInode.get(inode) ?? []), one]);
    return one;
  }
}

/**
 * A packed file is whole only once the one that it is made of has gone. One that has been renamed since it was written,
 * and is newer than the plain file, is made of some other.
 */
function isBeingMadeOf(packed: Found, source: Found): boolean {
  return packed.size === 0 || packed.ctime === packed.mtime || source.mtime >= packed.mtime;
}
