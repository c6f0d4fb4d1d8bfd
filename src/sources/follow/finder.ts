import { readdirSync, statSync, type BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { expandGlob, type Glob } from './glob.js';
import { isCompressed } from './rotated-names.js';

// Everything here is called with the user's rights.

export const MAX_FOLLOWED_FILES = 1000;

/** A regular file. */
export interface Found {
  readonly path: string;
  readonly stats: BigIntStats;
}

export type Complain = (path: string, error: unknown) => void;

export const identityOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

export const isAbsence = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');

/** Throws if there are too many. */
export function findMatches(glob: Glob, complain: Complain): Found[] {
  const found: Found[] = [];
  const literal = glob.every((segment) => typeof segment === 'string');
  for (const path of expandGlob(glob, (folder) => listFolder(folder, complain))) {
    if (isCompressed(path)) continue;
    const stats = statPath(path, complain);
    if (stats?.isFile()) found.push({ path, stats });
    else if (stats && (literal || !stats.isDirectory())) complain(path, new Error('not a regular file'));
    if (found.length > MAX_FOLLOWED_FILES) throw new Error(`matches more than ${MAX_FOLLOWED_FILES} files`);
  }
  return found;
}

/** The files of a folder whose names pass the test. */
export function findInFolder(folder: string, wanted: (name: string) => boolean): Found[] {
  // A folder may be closed to listing, and its other files to us, with no harm to the followed ones.
  const ignore = (): void => {};
  return listFolder(folder, ignore)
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

function listFolder(folder: string, complain: Complain): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (!isAbsence(error)) complain(folder, error);
    return [];
  }
}
