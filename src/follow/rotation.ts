/**
 * Rotation: which file holds which lines.
 *
 * A log is a name, such as `app.log`, under which one file after another is written. Rotation renames such a file,
 * copies it, truncates it, packs it or removes it, in any order and whether or not we are there to see it. So no
 * event is trusted. A checkpoint describes some content and how much of it has been counted, and each search works
 * out afresh which file now carries that content:
 *
 * 1. The same file does, if it has the checkpoint's inode and still holds its first and last bytes.
 * 2. Otherwise the content has left its file, and a copy takes the checkpoint over: a file with one of the log's
 *    rotated names that begins with the same bytes, packed or not. Each file takes at most one.
 * 3. A file that no checkpoint explains is judged once, and gets one of its own.
 *    - If it repeats a file that is still there, it is a copy, and waits for rule 2.
 *    - If a pattern names it, it is new.
 *    - If it has a rotated name and the log did rotate, it came and went between two searches, and is new.
 *    - If the log did not rotate, it is a neighbour, and is never read.
 * 4. A checkpoint that no file carries is forgotten. Unless all of it was counted, that is reported as a loss.
 *
 * Files older than `seenUntil` need no checkpoints: they are history, or were counted and forgotten. That time moves
 * only when a checkpoint is forgotten, never with the clock, so setting the clock loses nothing.
 *
 * A search only reads, and returns a plan. If the files moved under it, the caller throws the plan away.
 */
import { basename, dirname } from 'node:path';
import type { Checkpoints, FileCheckpoint } from './checkpoint.js';
import { startAlike } from './content.js';
import type { Finder } from './finder.js';
import type { FileStatus, Found } from './found.js';
import { isCompressed, namesBeforeRotation } from './rotated-names.js';
import { Survey, type Candidate } from './survey.js';

/** File times come from a coarser clock than ours, which on some file systems counts whole seconds. */
const CLOCK_SLACK_MS = 2000;
const DAY_MS = 86_400_000;
/** Of files that need no more reading. */
export const MAX_REMEMBERED_FILES = 2000;

export interface Search {
  readonly finder: Finder;
  readonly checkpoints: Checkpoints;
  /** The open files by their checkpoints' ids. Their content has just been checked. */
  readonly open: ReadonlyMap<
    number,
    { readonly identity: string; readonly status: FileStatus; head(): Buffer | undefined }
  >;
  /** Whether no earlier search has covered this path, so that what it holds is history. */
  isFirstLook(path: string): boolean;
  readonly from: 'start' | 'end';
}

/** Where a checkpoint's content is. */
export interface Carrier {
  readonly file: Found;
  readonly isNamed: boolean;
  readonly hasRotatedName: boolean;
}

export interface Plan {
  /** All that are to be kept, by id. */
  readonly checkpoints: ReadonlyMap<number, FileCheckpoint>;
  readonly carriers: ReadonlyMap<number, Carrier>;
  /** The log of each checkpoint. */
  readonly logs: ReadonlyMap<number, string>;
  readonly seenUntil: number;
  /** Each log that may have lost lines, and why. */
  readonly losses: ReadonlyMap<string, string>;
  /** Whether a copy may still be growing, so that another search is due. */
  readonly isProvisional: boolean;
}

/** Undefined if a file changed while it was compared. It throws `FileMoved` if one was renamed. */
export function planReading(search: Search): Plan | undefined {
  const planner = new Planner(search);
  planner.findOwnFiles();
  planner.findCopies();
  planner.judgeTheRest();
  planner.passOnStates();
  planner.forget();
  return planner.originalsAreIntact() ? planner : undefined;
}

class Planner implements Plan {
  readonly checkpoints: Map<number, FileCheckpoint>;
  readonly carriers = new Map<number, Candidate>();
  readonly logs = new Map<number, string>();
  readonly losses = new Map<string, string>();
  seenUntil: number;
  isProvisional = false;
  readonly #now = Date.now();
  readonly #survey: Survey;
  /** The clock has been set back past `seenUntil`, which then says nothing of what has been seen. */
  readonly #clockWentBack: boolean;
  /** The ids of each log's checkpoints from before this search, the latest first. */
  readonly #known = new Map<string, number[]>();
  /** The paths that still lead to the file that they did, with its content. */
  readonly #unrotated = new Set<string>();
  readonly #compared = new Set<Candidate>();
  #nextId = 0;

  constructor(private readonly search: Search) {
    const { files, seenUntil } = search.checkpoints;
    this.checkpoints = new Map(files);
    this.#clockWentBack = seenUntil > this.#now;
    this.seenUntil = seenUntil === 0 || this.#clockWentBack ? this.#now - CLOCK_SLACK_MS : seenUntil;
    this.#survey = new Survey(search.finder, [...files.values()]);
    for (const { id, path } of [...files.values()].sort(latestFirst)) {
      const log = this.#survey.logOf(path);
      this.logs.set(id, log);
      if (!this.#known.get(log)?.push(id)) this.#known.set(log, [id]);
      this.#nextId = Math.max(this.#nextId, id + 1);
    }
  }

  /** Rule 1. */
  findOwnFiles(): void {
    for (const known of this.checkpoints.values()) {
      const open = this.search.open.get(known.id);
      const isOwn = (one: Candidate): boolean =>
        open ? one.file.identity === open.identity : one.id === undefined && one.isStill(known);
      const own =
        known.inode === undefined || open?.status.isRemoved ? undefined : this.#survey.find(known, isOwn);
      // A crash would close a removed file for good, and then only its first bytes lead to its copy.
      if (!own && open && known.head === '')
        this.checkpoints.set(known.id, { ...known, head: open.head()?.toString('base64') ?? '' });
      if (!own) continue;
      const { file, isNamed, origins } = own;
      const hasChanged = file.mtime !== known.mtime || file.size !== known.size;
      // These are judged again: a copy may turn out to be none, and a neighbour may be given the log's name.
      const isInDoubt =
        known.role === 'copy' ? hasChanged : known.role === 'foreign' && isNamed && origins.length === 0;
      if (isInDoubt) {
        this.checkpoints.delete(known.id);
        continue;
      }
      // In a file that was empty, a truncation does not show.
      const isBlank = known.head === '' && known.role === undefined;
      if (isNamed && !(isBlank && hasChanged) && (known.name ?? known.path) === file.path)
        this.#unrotated.add(file.path).add(own.realPath);
      const resumes =
        known.role === 'done' &&
        (isNamed ? own.content?.kind !== 'gzip' : hasChanged && !own.content?.endsBy(known.offset));
      const fingerprint = isBlank ? own.content?.fingerprintAt(known.offset) : undefined;
      this.#place(own, { ...known, ...fingerprint, role: resumes ? undefined : known.role });
    }
    this.#survey.limitUnknownFiles(this.#clockWentBack ? 0 : this.seenUntil, this.checkpoints);
  }

  /** Rule 2. */
  findCopies(): void {
    for (const [log, ids] of this.#known) {
      const later: Candidate[] = [];
      const checkpoints = ids.flatMap((id) => this.checkpoints.get(id) ?? []);
      // Any file could be the copy of an empty one, so those choose last.
      for (const known of checkpoints.sort((a, b) => Number(a.head === '') - Number(b.head === ''))) {
        const open = this.search.open.get(known.id);
        const copy = this.carriers.has(known.id) ? undefined : this.#copyOf(known, log, later);
        // An open file that has been removed or moved away still has all of its lines.
        if (copy && open) this.#remember(copy, 'copy');
        else if (copy) this.#handOver(known, copy);
        const carrier = copy ?? this.carriers.get(known.id);
        // A waiting copy holds no content of its own, and may be what an earlier checkpoint is looking for.
        if (carrier && known.role !== 'copy') later.push(carrier);
      }
    }
  }

  /** Rule 3. */
  judgeTheRest(): void {
    const unknown = this.#survey.candidates.filter(({ id }) => id === undefined);
    const newborn = new Set(unknown.filter(({ isNamed }) => isNamed));
    const latestOf = new Map(unknown.filter(({ isNamed }) => !isNamed).map((one) => [one.log, one]));
    for (const one of unknown) {
      const { file, isNamed, origins, log } = one;
      const first =
        !this.#known.has(log) && this.search.isFirstLook(isNamed ? file.path : (origins[0] ?? log));
      const isOld = file.mtime < this.#newsSince(log);
      const isNews = !first && !isOld && !origins.some((path) => this.#unrotated.has(path));
      // History's latest file is remembered too, as it may yet be packed, and so get a newer time.
      if (!isNamed && isOld && !(first && latestOf.get(log) === one && !isCompressed(file.path))) continue;
      if (origins.length === 0) this.#begin(one, first);
      else if (!one.content || one.content.kind === 'opaque') this.#passOver(one, isNews);
      else if (this.#repeatsAnother(one, newborn)) this.#remember(one, 'copy');
      else if (isNamed || isNews) this.#begin(one, first);
      else this.#remember(one, 'foreign');
    }
  }

  /** A file that is yet to be read holds the parser's state at the end of the one before. */
  passOnStates(): void {
    for (const next of this.checkpoints.values()) {
      if (next.offset > 0 || next.role) continue;
      const earlier = this.#known
        .get(this.logs.get(next.id) ?? '')
        ?.flatMap((id) => this.checkpoints.get(id) ?? []);
      const table = earlier?.find(({ table }) => table !== undefined)?.table;
      const read = earlier?.find(({ offset, table }) => offset > 0 && table !== undefined)?.table;
      if ((read ?? table) !== next.table)
        this.checkpoints.set(next.id, { ...next, table: read ?? next.table ?? table });
    }
  }

  /** Rule 4, and the limits. */
  forget(): void {
    const { matches } = this.search.finder;
    const [names, folders] = [new Set(matches.map(({ realPath }) => realPath)), new Set<string>()];
    for (const path of names) folders.add(dirname(path));
    const lastActive = Math.max(
      0,
      ...[...this.search.checkpoints.files.values()].map(({ mtime = 0 }) => mtime),
    );
    const absent = [...this.checkpoints.values()].filter(
      ({ id }) => !this.carriers.has(id) && !this.search.open.has(id),
    );
    for (const known of absent) {
      const { id, path, name, role, mtime = 0, size = 0, offset } = known;
      // A folder that shows none of our files may be a mount point whose file system is yet to come.
      if (!folders.has(dirname(path)) || this.#survey.isBeingPacked(this.logs.get(id) ?? '')) continue;
      // A glob's old files are tidied away in the end, and that loses nothing.
      const wasRotated = name !== undefined && namesBeforeRotation(basename(name)).includes(basename(path));
      const wasInUse = size > offset || (!wasRotated && (names.has(path) || mtime > lastActive - DAY_MS));
      if (!role && wasInUse)
        this.losses.set(path, 'it was moved, removed or truncated, and no readable copy is beside it');
      this.#drop(known, this.#now - CLOCK_SLACK_MS);
    }
    const isSpare = ({ id, role }: FileCheckpoint): boolean =>
      this.carriers.has(id)
        ? role !== undefined && !this.carriers.get(id)?.isNamed
        : !this.search.open.has(id);
    const spare = [...this.checkpoints.values()].filter(isSpare).sort(latestFirst);
    for (const known of spare.slice(MAX_REMEMBERED_FILES)) this.#drop(known, this.#now);
    for (const { log, mtime, reason } of this.#survey.excess) {
      this.losses.set(log, reason);
      this.seenUntil = Math.max(this.seenUntil, Math.min(mtime + 1, this.#now));
    }
  }

  /** A file that was truncated after it was found whole would make its copy look like a neighbour. */
  originalsAreIntact(): boolean {
    return [...this.#compared].every((original) =>
      original.isStillWhole(this.checkpoints.get(original.id ?? -1)),
    );
  }

  /** `later` are the carriers of the log's later content. */
  #copyOf(known: FileCheckpoint, log: string, later: readonly Candidate[]): Candidate | undefined {
    if (known.head === '' && known.role) return undefined;
    const mayTakeOver = ({ id }: Candidate): boolean => {
      const own = this.checkpoints.get(id ?? -1);
      // A waiting copy that has lines was made of a file that had them too.
      return (
        !own ||
        (own.role === 'copy' && (known.role ?? 'done') === 'done' && (known.head !== '' || own.head === ''))
      );
    };
    const free = this.#survey.rotationsOf(log).filter((one) => mayTakeOver(one) && !later.includes(one));
    if (free.length === 0) return undefined;
    if (known.head === '') return this.#copyOfEmpty(known, free);
    // Where every file begins alike, as under a long header, only their order tells them apart.
    const head = Buffer.from(known.head, 'base64');
    const twins = later.filter(
      ({ content, hasRotatedName }) =>
        hasRotatedName && content?.head.length && startAlike(content.head, head),
    );
    const [from, until] = [known.mtime ?? this.seenUntil, Math.min(...twins.map(({ order }) => order))];
    const since = known.mtime === undefined || this.#clockWentBack ? 0 : this.seenUntil;
    const inOrder = free.filter(({ file, order }) => file.mtime >= from && order < until);
    const earlier = free.filter(({ file }) => file.mtime < from && file.mtime >= since);
    // A copy that was seen while its original stayed whole may be a backup, with the real one made only since.
    const [unseen, seen] = [true, false].map((isNew) =>
      inOrder.filter(({ id }) => (id === undefined) === isNew),
    );
    return [...(unseen ?? []), ...(seen ?? []).reverse(), ...earlier.reverse()].find(({ content }) =>
      content?.isCopyOf(known),
    );
  }

  /** Its first bytes were never seen, so nothing shows which is its copy. */
  #copyOfEmpty({ id, mtime = 0 }: FileCheckpoint, free: readonly Candidate[]): Candidate | undefined {
    const copies = free.filter(
      ({ file, content }) => file.mtime >= mtime && content && content.kind !== 'opaque',
    );
    const [empty, filled] = [true, false].map((isEmpty) =>
      copies.find(({ content }) => (content?.head.length === 0) === isEmpty),
    );
    // Had an open file gained lines, `findOwnFiles` would have seen its first bytes.
    return this.search.open.has(id) ? empty : (empty ?? filled);
  }

  #handOver(known: FileCheckpoint, copy: Candidate): void {
    const { file, content, isNamed, id } = copy;
    if (!content) return;
    if (id !== undefined) {
      this.checkpoints.delete(id);
      this.carriers.delete(id);
    }
    const offset = content.kind === 'plain' ? Math.min(known.offset, file.size) : known.offset;
    const isRead = !isNamed && content.endsBy(offset);
    const role = (known.role ?? 'done') === 'done' ? (isRead ? 'done' : undefined) : known.role;
    this.#place(copy, { ...known, ...content.fingerprintAt(offset), offset, role });
  }

  /** Whether it has only lines that the log's present file has too, or one that is being moved. */
  #repeatsAnother(copy: Candidate, newborn: ReadonlySet<Candidate>): boolean {
    const fingerprint = copy.content?.fingerprint();
    return this.#survey.originalsOf(copy).some((original) => {
      if (newborn.has(original) && !this.#mayBeOfNewborn(copy, original)) return false;
      this.#compared.add(original);
      return fingerprint && original.content?.holds(fingerprint);
    });
  }

  /** A log's new file may begin as all before it did. Then a rotated file that begins so too is more likely one of those. */
  #mayBeOfNewborn({ file, content, log }: Candidate, { file: { born } }: Candidate): boolean {
    if (!content || born === 0 || Math.min(file.born, file.mtime) <= born) return false;
    // Of gzip only the head is known, and a writer that goes on at its old offset leaves NULs there.
    const isPacked = content.kind === 'gzip';
    if (isPacked && content.head.every((byte) => byte === 0)) return false;
    const { tail } = content.fingerprint();
    const isTwin = (known: FileCheckpoint | undefined): boolean =>
      !!known?.head &&
      known.role !== 'copy' &&
      startAlike(content.head, Buffer.from(known.head, 'base64')) &&
      (isPacked || known.tail === tail);
    return !this.#known.get(log)?.some((id) => isTwin(this.search.checkpoints.files.get(id)));
  }

  /** From when a rotated file of this log may be one that was never seen. */
  #newsSince(log: string): number {
    if (!this.#clockWentBack) return this.seenUntil;
    const latest =
      this.#known.get(log)?.find((id) => this.search.checkpoints.files.get(id)?.role === undefined) ?? -1;
    const { mtime, born } = this.carriers.get(latest)?.file ?? {};
    const times = [mtime, born, this.search.checkpoints.files.get(latest)?.mtime];
    return Math.min(this.seenUntil, ...times.map((time) => time || Infinity));
  }

  #begin(one: Candidate, isFirstLook: boolean): void {
    const { file, content, isNamed } = one;
    // Should an unreadable file become readable, what it holds now will still be history.
    const offset =
      isFirstLook && this.search.from === 'end' && isNamed ? (content?.lastLineStart() ?? file.size) : 0;
    const fingerprint = content?.fingerprintAt(offset) ?? { head: '', tail: '', end: offset };
    this.#place(one, { id: this.#nextId++, path: one.log, offset, ...fingerprint });
  }

  /** What is left of a known file is no loss in itself: rule 4 judges that file's checkpoint. */
  #passOver(one: Candidate, isNews: boolean): void {
    const { path, inode, born, mtime } = one.file;
    const isLeftOf = (known: FileCheckpoint | undefined): boolean => {
      const wasShredded = born > 0 && known?.born === born && (known.inode ?? inode) === inode;
      // A packed file keeps the time of the one that it was made of.
      return wasShredded || known?.mtime === mtime;
    };
    if (isNews && !this.#known.get(one.log)?.some((id) => isLeftOf(this.search.checkpoints.files.get(id))))
      this.losses.set(one.log, `${path} ${one.whyUnreadable}`);
    this.#remember(one, 'foreign');
  }

  #remember(one: Candidate, role: 'copy' | 'foreign'): void {
    if (one.id !== undefined) return;
    const fingerprint = one.content?.fingerprint() ?? { head: '', tail: '', end: 0 };
    this.#place(one, { id: this.#nextId++, path: one.log, offset: fingerprint.end, ...fingerprint, role });
    this.isProvisional ||= role === 'copy';
  }

  #place(one: Candidate, checkpoint: FileCheckpoint): void {
    const { id } = checkpoint;
    const { inode, born, mtime, size, path } = one.file;
    // A glob may name a rotated file too. It stays a file of its log, whose own name may have no file just now.
    const log = one.log === this.#survey.logOf(checkpoint.path) ? one.log : one.realPath;
    const name = one.isNamed && { path: log, name: path === log ? undefined : path };
    const placed: FileCheckpoint = { ...checkpoint, ...name, inode, born, mtime, size };
    const earlier = this.checkpoints.get(id);
    const keys = Object.keys(placed) as (keyof FileCheckpoint)[];
    if (!earlier || keys.some((key) => placed[key] !== earlier[key])) this.checkpoints.set(id, placed);
    this.carriers.set((one.id = id), one);
    if (!this.logs.has(id)) this.logs.set(id, one.log);
  }

  #drop({ id, mtime = 0 }: FileCheckpoint, latest: number): void {
    this.checkpoints.delete(id);
    this.carriers.delete(id);
    this.seenUntil = Math.max(this.seenUntil, Math.min(mtime + 1, latest));
  }
}

function latestFirst(a: FileCheckpoint, b: FileCheckpoint): number {
  return (b.mtime ?? 0) - (a.mtime ?? 0) || b.id - a.id;
}
