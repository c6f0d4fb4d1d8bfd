import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Folder, MAX_LISTED_NAMES, type FolderStamp } from './folder.js';
import { findFile, foundAt, isAbsence, statPath, type Complain, type Found } from './found.js';
import { expandGlob, isLiteral, matchesGlob, parseGlob } from './glob.js';
import { isCompressed } from './rotated-names.js';

export const MAX_FOLLOWED_FILES = 1000;

/** A file that a pattern names. */
export interface Match extends Found {
  readonly realPath: string;
}

/** What one scan finds of a source's files. It notes all that it looks at, so that a change can be noticed. */
export class Finder {
  readonly matches: Match[] = [];
  /** The patterns that are plain paths. */
  readonly literals: string[] = [];
  /** False if a limit was passed, so that only files that were followed before are among the matches. */
  isComplete = true;
  /** The files that it has found beside the matches, by path and identity. */
  readonly seen: string[] = [];
  readonly #folders = new Map<string, Folder>();
  readonly #tried: string[] = [];
  #namesLeft = MAX_LISTED_NAMES;

  constructor(
    patterns: readonly string[],
    followedBefore: Iterable<string>,
    private readonly complain: Complain,
  ) {
    const known = new Set(followedBefore);
    let paths: string[] = [];
    for (const pattern of patterns)
      paths = paths.concat(this.#expand(pattern, known, MAX_FOLLOWED_FILES - paths.length));
    for (const path of new Set(paths)) this.#lookAt(path);
  }

  /** Of the folders that have been listed. */
  get stamps(): FolderStamp[] {
    return Array.from(this.#folders.values(), ({ stamp }) => stamp);
  }

  /** The files and folders that the answers depend on. */
  get consulted(): string[] {
    return [...this.#folders.keys(), ...this.#tried];
  }

  /** The files beside a log that have one of its rotated names. */
  rotationsOf(log: string): Found[] {
    const paths = this.#folder(dirname(log)).rotationsOf(basename(log));
    return paths.flatMap((path) => this.#find(path) ?? []);
  }

  /** The file with this inode, under any name in the folder where it was. */
  renamed(formerPath: string, inode: string): Found | undefined {
    const inPlace = this.#find(formerPath);
    if (inPlace?.inode === inode) return inPlace;
    const path = this.#folder(dirname(formerPath)).pathOfInode(inode);
    return path === undefined ? undefined : this.#find(path);
  }

  #find(path: string): Found | undefined {
    const file = findFile(path);
    this.seen.push(`${path} ${file?.identity}`);
    return file;
  }

  #expand(pattern: string, known: ReadonlySet<string>, room: number): string[] {
    const glob = parseGlob(pattern);
    const paths: string[] = [];
    try {
      for (const path of expandGlob(glob, (folder) => this.#list(folder))) {
        if (isLiteral(glob)) this.literals.push(path);
        else if (isCompressed(path) || (typeof glob.at(-1) === 'string' && !this.#exists(path))) continue;
        if (paths.push(path) > room) throw new Error(`matches more than ${MAX_FOLLOWED_FILES} files`);
      }
      return paths;
    } catch (error) {
      this.complain(pattern, error);
      this.isComplete = false;
      return [...known].filter((path) => matchesGlob(glob, path));
    }
  }

  #exists(path: string): boolean {
    if (statPath(path, this.complain)) return true;
    this.#tried.push(path);
    return false;
  }

  #list(path: string): string[] {
    const { names, error } = this.#folder(path);
    if (error) this.complain(path, error);
    if (this.#namesLeft < 0) throw new Error(`its folders hold more than ${MAX_LISTED_NAMES} names`);
    return names;
  }

  #folder(path: string): Folder {
    let folder = this.#folders.get(path);
    if (!folder) {
      this.#folders.set(path, (folder = Folder.at(path)));
      this.#namesLeft -= folder.names.length;
    }
    return folder;
  }

  #lookAt(path: string): void {
    this.#tried.push(path);
    try {
      if (isCompressed(path)) throw new Error('it is compressed');
      const stats = statPath(path, this.complain);
      if (!stats || (stats.isDirectory() && !this.literals.includes(path))) return;
      if (!stats.isFile()) throw new Error('not a regular file');
      const realPath = realpathSync.native(path);
      // The kernel lets a process read its own `maps` and the like, whatever its rights.
      const task = /^\/proc\/(\d+)\//.exec(realPath)?.[1];
      if (task && existsSync(`/proc/self/task/${task}`))
        throw new Error("it describes the worker's own process");
      this.matches.push({ ...foundAt(path, stats), realPath });
    } catch (error) {
      if (!isAbsence(error)) this.complain(path, error);
    }
  }
}
