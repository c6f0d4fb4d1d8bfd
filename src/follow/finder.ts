import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Folder, MAX_LISTED_NAMES, type FolderStamp } from './folder.js';
import {
  MAX_FILE_BYTES,
  TOO_LARGE,
  findFile,
  foundAt,
  isAbsence,
  statPath,
  type Complain,
  type Found,
} from './found.js';
import { expandGlob, isLiteral, matchesGlob, parseGlob, type Glob } from './glob.js';
import { isCompressed, nameBeforeCompression } from './rotated-names.js';

export const MAX_FOLLOWED_FILES = 1000;

/** A file that a pattern names. */
export interface Match extends Found {
  readonly realPath: string;
}

/** What one scan finds of a source's files. It notes all that it looks at, so that a change can be noticed. */
export class Finder {
  readonly matches: Match[] = [];
  /** Paths that are followed although no file may have them now: plain patterns, and what packed files were made of. */
  readonly expected: string[] = [];
  /** The patterns whose files a limit or a closed folder hides. */
  readonly hidden = new Set<string>();
  /** The files that it has found beside the matches, by path and identity. */
  readonly seen: string[] = [];
  readonly #folders = new Map<string, Folder>();
  readonly #tried = new Set<string>();
  #complaints = 0;
  #namesLeft = MAX_LISTED_NAMES;

  constructor(
    patterns: readonly string[],
    followedBefore: Iterable<string>,
    private readonly onProblem: Complain,
  ) {
    const known = new Set(followedBefore);
    for (const pattern of patterns) {
      const [matches, complaints] = [this.matches.length, this.#complaints];
      const glob = parseGlob(pattern);
      for (const path of this.#expand(pattern, glob, known)) this.#lookAt(path, isLiteral(glob));
      if (this.#complaints > complaints && this.matches.length === matches) this.hidden.add(pattern);
    }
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

  readonly #complain: Complain = (path, error) => {
    this.#complaints++;
    this.onProblem(path, error);
  };

  /** Past a limit, it gives only the paths that were followed before. */
  #expand(pattern: string, glob: Glob, known: ReadonlySet<string>): string[] {
    const paths: string[] = [];
    try {
      for (const path of expandGlob(glob, (folder) => this.#list(folder, glob))) {
        if (isLiteral(glob)) this.expected.push(path);
        else if (isCompressed(path) || (typeof glob.at(-1) === 'string' && !this.#exists(path))) continue;
        if (this.matches.length + paths.push(path) > MAX_FOLLOWED_FILES)
          throw new Error(`matches more than ${MAX_FOLLOWED_FILES} files`);
      }
      return paths;
    } catch (error) {
      this.#complain(pattern, error);
      this.hidden.add(pattern);
      return [...known].filter((path) => matchesGlob(glob, path));
    }
  }

  #exists(path: string): boolean {
    if (statPath(path, this.#complain)) return true;
    this.#tried.add(path);
    return false;
  }

  #list(path: string, glob: Glob): string[] {
    const { names, error } = this.#folder(path);
    if (error) this.#complain(path, error);
    if (this.#namesLeft < 0) throw new Error(`its folders hold more than ${MAX_LISTED_NAMES} names`);
    for (const name of names.filter(isCompressed)) {
      const source = join(path, nameBeforeCompression(name));
      if (matchesGlob(glob, source)) this.expected.push(source);
    }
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

  #lookAt(path: string, isLiteral: boolean): void {
    if (this.#tried.has(path)) return;
    this.#tried.add(path);
    try {
      if (isCompressed(path)) throw new Error('it is compressed');
      const stats = statPath(path, this.#complain);
      if (!stats || (stats.isDirectory() && !isLiteral)) return;
      if (!stats.isFile()) throw new Error('not a regular file');
      if (stats.size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
      const realPath = realpathSync.native(path);
      // The kernel lets a process read its own `maps` and the like, whatever its rights.
      const task = /^\/proc\/(\d+)\//.exec(realPath)?.[1];
      if (task && existsSync(`/proc/self/task/${task}`))
        throw new Error("it describes the worker's own process");
      this.matches.push({ ...foundAt(path, stats), realPath });
    } catch (error) {
      if (!isAbsence(error)) this.#complain(path, error);
    }
  }
}
