import { basename, dirname, join } from 'node:path';
import { MAX_FOLLOWED_FILES } from './finder.js';
import type { LogFile } from './log-file.js';
import type { Position } from './position.js';
import { namesBeforeRotation } from './rotated-names.js';

export function pathsBeforeRotation(path: string): string[] {
  return namesBeforeRotation(basename(path)).map((name) => join(dirname(path), name));
}

/** Positions in files that are not open, so that one which turns up again, or its copy, is not counted twice. */
export class Ledger {
  #positions: readonly Position[];

  constructor(positions: readonly Position[]) {
    this.#positions = positions;
  }

  get positions(): readonly Position[] {
    return this.#positions;
  }

  hasInode(number: bigint): boolean {
    const wanted = String(number);
    return this.#positions.some(({ inode }) => inode === wanted);
  }

  /** Whether the file with this inode had been read as far as this size. */
  wasReadTo(number: bigint, size: bigint): boolean {
    return this.#positions.some(({ inode, offset }) => inode === String(number) && offset === Number(size));
  }

  add(position: Position): void {
    this.#positions = [...this.#positions, position].slice(-2 * MAX_FOLLOWED_FILES);
  }

  /** Keeps the position for a copy that may have been made before its file was truncated. */
  addTruncated(position: Position): void {
    this.add({ ...position, inode: undefined });
  }

  /** Removes and returns the position in this very file. */
  takeOwn(file: LogFile): Position | undefined {
    const sameInode = this.#positions.filter(({ inode }) => inode === file.inode);
    const own = sameInode.find((position) => file.holds(position));
    // Other content under the same inode: the file was truncated, or removed and its number used again.
    const lost = sameInode.filter((other) => other !== own && dirname(other.path) === dirname(file.path));
    this.forget((position) => position === own || lost.includes(position));
    for (const position of lost) this.addTruncated(position);
    return own;
  }

  /** Removes and returns the position in the truncated file that this one is a copy of. */
  takeCopied(file: LogFile): Position | undefined {
    const origins = pathsBeforeRotation(file.path);
    const copied = this.#positions.findLast(
      (position) =>
        position.inode === undefined && origins.includes(position.path) && file.isCopyOf(position),
    );
    this.forget((position) => position === copied);
    return copied;
  }

  forget(test: (position: Position) => boolean): void {
    this.#positions = this.#positions.filter((position) => !test(position));
  }
}
