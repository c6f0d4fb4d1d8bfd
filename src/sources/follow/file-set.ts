import { dirname } from 'node:path';
import { findInFolder, findMatches, identityOf, isAbsence, statPath } from './finder.js';
import type { Complain, Found } from './finder.js';
import { parseGlob, type Glob } from './glob.js';
import { Ledger, pathsBeforeRotation } from './ledger.js';
import { LogFile, type OpenSink } from './log-file.js';
import type { Bookmark, Place } from './position.js';

// File times come from a coarser clock than ours, which on some file systems counts whole seconds.
const CLOCK_SLACK_MS = 2000;

export interface FileSetOptions {
  readonly pattern: string;
  readonly from: 'start' | 'end';
  readonly bookmark?: Bookmark;
  /** How long a writer may go on with a file that has lost its name. */
  readonly renamedMs: number;
  readonly openSink: OpenSink;
  readonly complain: Complain;
}

/** Decides which files to read and from where, so that each line is met once however files are rotated. */
export class FileSet {
  /** By identity. */
  readonly open = new Map<string, LogFile>();
  /** Counts openings, truncations and closings. */
  changes = 0;
  /** The files and folders that the last scan looked at. */
  consulted: readonly string[] = [];
  readonly glob: Glob;
  readonly #ledger: Ledger;
  /** The identities that had a followed name at the last scan. */
  #named = new Set<string>();
  /** Those of them with nothing read yet, in which a truncation would not show. */
  #blank = new Set<string>();
  /** Opened at their start in this scan, so too new to have been copied. */
  readonly #newborn = new Set<LogFile>();
  /** Absent until the first scan of this pattern. */
  #seenUntil: number | undefined;
  /** Whether rotation may have left lines under other names. */
  #searchDue = true;

  constructor(private readonly options: FileSetOptions) {
    const { pattern, bookmark } = options;
    this.glob = parseGlob(pattern);
    this.#ledger = new Ledger(bookmark?.positions ?? []);
    if (bookmark?.pattern === pattern) this.#seenUntil = bookmark.seenUntil;
  }

  get bookmark(): Bookmark | undefined {
    const { pattern, bookmark } = this.options;
    if (this.#seenUntil === undefined) return bookmark;
    const positions = [...this.#ledger.positions, ...[...this.open.values()].map((file) => file.position)];
    return { pattern, seenUntil: this.#seenUntil, positions };
  }

  /** Of the files that are open or remembered, with symlinks resolved. */
  get paths(): string[] {
    return [...this.#ledger.positions, ...this.open.values()].map(({ path }) => path);
  }

  /** Whether scans have nothing to do until a path in `consulted` changes. */
  get isAtRest(): boolean {
    return !this.#searchDue && [...this.open.keys()].every((identity) => this.#named.has(identity));
  }

  /** Whether the last scan found no file, and none is still being read under another name. */
  get isEmpty(): boolean {
    return this.#named.size === 0 && this.open.size === 0;
  }

  hasFollowedName(file: LogFile): boolean {
    return this.#named.has(file.identity);
  }

  /** Opens what has appeared. Call it with the user's rights. */
  scan(): void {
    const now = Date.now();
    const since = this.#seenUntil ?? now + 1; // All of this millisecond is history.
    const { matches, consulted } = findMatches(this.glob, this.options.complain);
    this.consulted = consulted;
    const named = new Set(matches.map(({ stats }) => identityOf(stats)));
    this.#searchDue ||= [...this.#named].some((identity) => !named.has(identity));
    this.#searchDue ||= matches.some(
      ({ stats }) => this.#blank.has(identityOf(stats)) && stats.mtimeMs >= since,
    );
    this.#named = named;
    this.#newborn.clear();
    for (const match of this.#unopened(matches)) this.#adopt(match, true);

    if (this.#seenUntil === undefined) this.changes++;
    this.#seenUntil = since;
    if (this.#searchDue) this.#search(since);
    if (!this.#searchDue && named.size > 0) this.#seenUntil = Math.max(since, now - CLOCK_SLACK_MS);
    this.#blank = new Set([...named].filter((identity) => this.open.get(identity)?.end === 0));
  }

  /** Starts a truncated file again. The next scan looks for a copy of what it held. */
  restart(file: LogFile): void {
    this.#ledger.addTruncated(file.position);
    file.seek({ offset: 0 });
    this.#searchDue = true;
    this.changes++;
  }

  retire(file: LogFile, mayReturn: boolean): void {
    if (mayReturn) this.#ledger.add(file.position);
    this.open.delete(file.identity);
    file.close();
    this.changes++;
  }

  /** Looks beside the followed names for renamed files, copies, and files that came and went between scans. */
  #search(since: number): void {
    this.#searchDue = false;
    const paths = new Set([this.options.pattern, ...this.paths]);
    const isRotated = (path: string): boolean => pathsBeforeRotation(path).some((old) => paths.has(old));

    for (const folder of new Set([...paths].map(dirname))) {
      const before = statPath(folder)?.ctimeNs;
      const sought = this.#ledger.positions.filter(({ path }) => dirname(path) === folder);
      const files = findInFolder(folder, (name) => sought.length > 0 || isRotated(`${folder}/${name}`));
      for (const found of this.#unopened(files)) {
        const { ino, size, mtimeMs, birthtimeMs } = found.stats;
        const known = this.#ledger.hasInode(ino);
        const recent = mtimeMs >= since && isRotated(found.path);
        const isLongQuiet = mtimeMs < Math.min(since, Date.now() - this.options.renamedMs);
        // Otherwise each rotation would reopen every older file, and frequent ones would keep them all open.
        if (isLongQuiet && this.#ledger.wasReadTo(ino, size)) continue;
        // Not every file system records births.
        if (known || recent) this.#adopt(found, recent && (known || (birthtimeMs || since) >= since));
      }
      // Files may have slipped past a listing made while they were being renamed.
      this.#searchDue ||= statPath(folder)?.ctimeNs !== before;
      if (!this.#searchDue) this.#forgetAbsent(folder, files, new Set(sought));
    }
  }

  #forgetAbsent(folder: string, files: readonly Found[], sought: ReadonlySet<unknown>): void {
    // A folder that shows none of our files may be a mount point whose file system is yet to come.
    if (!files.some(({ stats }) => this.open.has(identityOf(stats)))) return;
    const present = new Set<string | undefined>(files.map(({ stats }) => String(stats.ino)));
    this.#ledger.forget((position) => sought.has(position) && !present.has(position.inode));
  }

  /** Known files and plain names come first, so that an original is dealt with before its copy. */
  #unopened(files: readonly Found[]): Found[] {
    return files
      .filter(({ stats }) => !this.open.has(identityOf(stats)))
      .map((found) => ({ found, known: Number(this.#ledger.hasInode(found.stats.ino)) }))
      .sort((a, b) => b.known - a.known || a.found.path.length - b.found.path.length)
      .map(({ found }) => found);
  }

  /** Opens a file if it or its original has been read before, or if `evenIfUnknown`. */
  #adopt(found: Found, evenIfUnknown: boolean): void {
    const file = this.#tryOpen(found);
    if (!file) return;
    try {
      const place = this.open.has(file.identity) ? undefined : this.#startingPlace(file, evenIfUnknown);
      if (!place) return;
      file.seek(place);
      this.open.set(file.identity, file);
      this.changes++;
      if (this.#named.has(file.identity)) this.#searchDue = true;
    } finally {
      if (this.open.get(file.identity) !== file) file.close();
    }
  }

  #tryOpen({ path, stats }: Found): LogFile | undefined {
    try {
      const file = LogFile.open(path, this.options.openSink);
      if (file.identity === identityOf(stats)) return file;
      // Another file has taken the name since it was judged.
      file.close();
      this.#searchDue = true;
    } catch (error) {
      if (isAbsence(error)) this.#searchDue = true;
      else this.options.complain(path, error);
      // Should it become readable, what it holds now will still be history.
      const [end, inode] = [Number(stats.size), String(stats.ino)];
      if (this.#skipsHistory()) this.#ledger.add({ path, inode, offset: end, end, head: '', tail: '' });
    }
    return undefined;
  }

  #startingPlace(file: LogFile, evenIfUnknown: boolean): Place | undefined {
    const own = this.#ledger.takeOwn(file);
    if (own) {
      if (!this.#named.has(file.identity)) file.path = own.path;
      return own;
    }
    if (evenIfUnknown && this.#skipsHistory()) return { offset: file.lineStart(file.size()) };
    if (this.#repeatsOpenFile(file)) return undefined;
    const copied = this.#ledger.takeCopied(file);
    if (copied) return { ...copied, offset: Math.min(copied.offset, file.size()) };
    if (!evenIfUnknown) return undefined;
    this.#newborn.add(file);
    return { offset: 0 };
  }

  /** A copy waits until its original has been truncated; until then the original has all of its lines. */
  #repeatsOpenFile(file: LogFile): boolean {
    const origins = pathsBeforeRotation(file.path);
    const repeats = origins.some((path) => {
      const stats = statPath(path);
      const original = stats && this.open.get(identityOf(stats));
      return original && !this.#newborn.has(original) && original.holds(file.fingerprint());
    });
    // Checked second, so that a truncation at any moment leaves the copy either waiting or in the ledger.
    const truncated = [...this.open.values()].filter(
      (open) => origins.includes(open.path) && open.wasTruncated(),
    );
    for (const original of truncated) this.restart(original);
    return repeats;
  }

  #skipsHistory(): boolean {
    return this.#seenUntil === undefined && this.options.from === 'end';
  }
}
