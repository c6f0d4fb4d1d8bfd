import { opendirSync, statSync, type BigIntStats, type Dir } from 'node:fs';
import { join } from 'node:path';
import { expandGlob, type Glob } from './glob.js';
import { isCompressed } from './rotated-names.js';

// Everything here is called with the user's rights.

export const MAX_FOLLOWED_FILES = 1000;
/** Rights last only as long as synchronous code, so a scan holds the loop and has to be short. */
export const MAX_LISTED_NAMES = 20_000;

/** A regular file. */
export interface Found {
  readonly path: string;
  readonly stats: BigIntStats;
}

export type Complain = (path: string, error: unknown) => void;

export const identityOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

export const isAbsence = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');

/** The files that match, and every file and folder that the answer depends on. Throws if there are too many. */
export function findMatches(glob: Glob, complain: Complain): { matches: Found[]; consulted: string[] } {
  const matches: Found[] = [];
  const consulted: string[] = [];
  let room = MAX_LISTED_NAMES;
  const list = (folder: string): string[] => {
    const names = listFolder(folder, room + 1, complain);
    room -= names.length;
    if (room < 0) throw new Error(`its folders hold more than ${MAX_LISTED_NAMES} names`);
    consulted.push(folder);
    return names;
  };
  const literal = glob.every((segment) => typeof segment === 'string');
  for (const path of expandGlob(glob, list)) {
    if (isCompressed(path)) {
      if (literal) throw new Error('it is compressed');
      continue;
    }
    consulted.push(path);
    const stats = statPath(path, complain);
    if (stats?.isFile()) matches.push({ path, stats });
    else if (stats && (literal || !stats.isDirectory())) complain(path, new Error('not a regular file'));
    if (matches.length > MAX_FOLLOWED_FILES) throw new Error(`matches more than ${MAX_FOLLOWED_FILES} files`);
  }
  return { matches, consulted };
}

/** The files of a folder whose names pass the test. In a huge folder, only some are looked at. */
export function findInFolder(folder: string, wanted: (name: string) => boolean): Found[] {
  // A folder may be closed to listing, and its other files to us, with no harm to the followed ones.
  const ignore = (): void => {};
  return listFolder(folder, MAX_LISTED_NAMES, ignore)
    .filter((name) => wanted(name) && !isCompressed(name))
    .flatMap((name) => {
      const path = join(folder, name);
      const stats = statPath(path, ignore);
      return stats?.isFile() ? [{ path, stats }] : [];
    });
}

export function statPath(path: string, complain?: Complain): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (!isAbsence(error)) complain?.(path, error);
    return undefined;
  }
}

function listFolder(folder: string, most: number, complain: Complain): string[] {
  const names: string[] = [];
  let listing: Dir | undefined;
  try {
    listing = opendirSync(folder, { bufferSize: 256 });
    for (let entry; names.length < most && (entry = listing.readSync());) names.push(entry.name);
  } catch (error) {
    if (!isAbsence(error)) complain(folder, error);
  } finally {
    listing?.closeSync();
  }
  return names;
}
