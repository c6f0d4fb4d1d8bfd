import { opendirSync, type Dir } from 'node:fs';
import { join } from 'node:path';
import { findFile, isAbsence, statPath } from './found.js';
import { namesBeforeRotation } from './rotated-names.js';

/** In one scan of one source, so that whoever can write a folder cannot keep a worker busy with it. */
export const MAX_LISTED_NAMES = 100_000;
/** File times are coarse, so a folder that changed this lately may change again and look the same. */
export const SETTLE_MS = 20;
const SHARED_FOR_MS = 1000;

const shared = new Map<string, Folder>();

/** A folder as it was at one moment. */
export class FolderStamp {
  readonly #changed: bigint | undefined;
  readonly #wasSettled: boolean;

  constructor(private readonly path: string) {
    this.#changed = statPath(path)?.ctimeNs;
    this.#wasSettled = Math.abs(Date.now() - Number(this.#changed ?? 0) / 1e6) >= SETTLE_MS;
  }

  /** Whether no name can have come, gone or moved since. */
  get isCurrent(): boolean {
    return this.#wasSettled && statPath(this.path)?.ctimeNs === this.#changed;
  }
}

/** One listing of a folder. Sources share it while it holds, or thousands in one folder would each list it. */
export class Folder {
  readonly names: string[] = [];
  /** Why it could not be listed, if that is not because it does not exist. */
  readonly error: unknown;
  readonly stamp: FolderStamp;
  #rotations: Map<string, string[]> | undefined;
  #inodes: Map<string | undefined, string> | undefined;

  static at(path: string): Folder {
    const known = shared.get(path);
    if (known?.stamp.isCurrent) return known;
    if (shared.size === 0) setTimeout(() => shared.clear(), SHARED_FOR_MS).unref();
    const folder = new Folder(path);
    shared.set(path, folder);
    return folder;
  }

  private constructor(readonly path: string) {
    this.stamp = new FolderStamp(path);
    let listing: Dir | undefined;
    try {
      listing = opendirSync(path, { bufferSize: 256 });
      for (let entry; !this.isTooLarge && (entry = listing.readSync());) this.names.push(entry.name);
    } catch (error) {
      if (!isAbsence(error)) this.error = error;
    } finally {
      listing?.closeSync();
    }
  }

  get isTooLarge(): boolean {
    return this.names.length > MAX_LISTED_NAMES;
  }

  /** The paths here that rotation could have made of this name. */
  rotationsOf(name: string): readonly string[] {
    if (!this.#rotations) {
      const rotations = (this.#rotations = new Map<string, string[]>());
      for (const rotated of this.names) {
        for (const origin of namesBeforeRotation(rotated)) {
          if (!rotations.get(origin)?.push(rotated)) rotations.set(origin, [rotated]);
        }
      }
    }
    return (this.#rotations.get(name) ?? []).map((rotated) => join(this.path, rotated));
  }

  pathOfInode(inode: string): string | undefined {
    this.#inodes ??= new Map(this.names.map((name) => [findFile(join(this.path, name))?.inode, name]));
    const name = this.#inodes.get(inode);
    return name && join(this.path, name);
  }
}
