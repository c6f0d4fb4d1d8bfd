import { statSync, type BigIntStats } from 'node:fs';
import { errnoOf } from '../model/errors.js';

/** A regular file, as it was when it was looked at. */
export interface Found {
  readonly path: string;
  readonly identity: string;
  readonly inode: string;
  readonly size: number;
  /** In ms since the epoch. `born` is 0 on a file system that does not record it. */
  readonly mtime: number;
  readonly ctime: number;
  readonly born: number;
}

/** Of an open file. */
export interface FileStatus {
  readonly size: number;
  readonly mtime: number;
  readonly isRemoved: boolean;
}

/** A sparse file can be larger than a double counts exactly. */
export const MAX_FILE_BYTES = 2 ** 52;
export const TOO_LARGE = 'it is larger than 4 PiB';

export type Complain = (path: string, error: unknown) => void;

export const identityOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

export const isAbsence = (error: unknown): boolean => ['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '');

// /proc records no births. Where one shows all the same, Node could not ask the kernel and gives `ctime` instead.
const KNOWS_BIRTHS = statPath('/proc')?.birthtimeMs === 0n;

export function foundAt(path: string, stats: BigIntStats): Found {
  const { ino, size, mtimeMs, ctimeMs, birthtimeMs } = stats;
  const times = {
    mtime: Number(mtimeMs),
    ctime: Number(ctimeMs),
    born: KNOWS_BIRTHS ? Number(birthtimeMs) : 0,
  };
  return {
    path,
    identity: identityOf(stats),
    inode: String(ino),
    size: Math.min(Number(size), MAX_FILE_BYTES),
    ...times,
  };
}

export function statPath(path: string, complain?: Complain): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (!isAbsence(error)) complain?.(path, error);
    return undefined;
  }
}

export function findFile(path: string): Found | undefined {
  const stats = statPath(path);
  return stats?.isFile() ? foundAt(path, stats) : undefined;
}
