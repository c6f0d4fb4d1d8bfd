import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, openSync, readSync, rmSync, statSync, writeSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { errnoOf } from '../model/errors.js';
import { checkFile, refuse } from './check.js';
import { findConflict } from './conflicts.js';
import { encodeFile, type Image } from './encode.js';
import { announceChange, explainFolderError, liveNeighbours, replaceFile } from './folder.js';
import { FLAGS, HEADER, LITTLE_ENDIAN, MAGIC, type FileSpec } from './format.js';
import { mapFile, type Mapping } from './mapping.js';

/** A shared file ends in a part that the agent ignores: a digest of the declaration, then a lock. */
const DIGEST_BYTES = 32;
const LOCK_BYTES = 8;

export interface MappedFile extends Omit<Image, 'bytes'> {
  readonly path: string;
  readonly memory: ArrayBuffer;
  /** The low word of the generation. It changes when instances come or go, and when the file is replaced. */
  readonly generation: Int32Array;
  /** Present when several threads or processes may write. */
  readonly lock: Int32Array | undefined;
  readonly isOpen: () => boolean;
  /** Whether its path holds this file, another or none. */
  readonly standing: () => 'current' | 'replaced' | 'deleted';
  readonly close: () => void;
}

/** A mapping, and the file that it is of. */
interface Mapped extends Mapping {
  readonly inode?: bigint;
}

const digestOf = (image: Image): Buffer => createHash('sha256').update(image.bytes).digest();

const mapped = (fd: number, size: number): Mapped => ({
  inode: fstatSync(fd, { bigint: true }).ino,
  ...mapFile(fd, size),
});

/** Checks the declaration, then puts its file in place of any other of that name, whole and in one step. */
export function publishFile(folder: string, spec: FileSpec, shared: boolean): MappedFile {
  checkFile(spec);
  const image = encodeFile(spec);
  const trailer = shared ? [digestOf(image), Buffer.alloc(LOCK_BYTES)] : [];
  const path = resolve(folder, spec.name);
  try {
    const conflict = findConflict(spec, liveNeighbours(folder, spec.name));
    if (conflict) refuse(conflict);
    const mapping = tellingJoiners(path, () => create(path, Buffer.concat([image.bytes, ...trailer])));
    announceChange(folder);
    return opened(path, image, mapping, (spec.flags & FLAGS.process) !== 0);
  } catch (error) {
    throw explainFolderError(folder, error);
  }
}

/** A file in memory alone, for handles that have nowhere to publish. */
export function unpublishedFile(spec: FileSpec): MappedFile {
  checkFile(spec);
  const image = encodeFile(spec);
  return opened('', image, { memory: image.bytes.buffer as ArrayBuffer, release: () => {} });
}

function create(path: string, bytes: Buffer): Mapped {
  let mapping: Mapped | undefined;
  try {
    replaceFile(path, bytes, (fd) => {
      mapping = mapped(fd, bytes.length);
      stamp(mapping.memory);
    });
    return mapping!;
  } catch (error) {
    mapping?.release();
    throw error;
  }
}

function stamp(memory: ArrayBuffer): void {
  const now = BigInt(Date.now());
  new BigUint64Array(memory, HEADER.generations, 2).fill(((now / 1000n) << 32n) | ((now % 1000n) * 1000n));
  new Int32Array(memory, HEADER.pid, 1)[0] = process.pid;
}

/** Once `replace` has put another file at the path, changes the generation of the old one, which its joiners watch. */
function tellingJoiners<Result>(path: string, replace: () => Result): Result {
  let old: number;
  try {
    old = openSync(path, constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    // There is none, or it is not ours to write.
    if (errnoOf(error)) return replace();
    throw error;
  }
  try {
    const result = replace();
    const stats = fstatSync(old);
    const magic = Buffer.alloc(MAGIC.length);
    if (stats.isFile() && stats.nlink === 0) readSync(old, magic, 0, magic.length, 0);
    if (magic.toString() === MAGIC) writeSync(old, Buffer.alloc(16, 0xff), 0, 16, HEADER.generations);
    return result;
  } finally {
    closeSync(old);
  }
}

/** Gives a function that maps the shared file that another thread or process published from the same declaration. */
export function joinerOf(folder: string, spec: FileSpec): () => MappedFile {
  checkFile(spec);
  const image = encodeFile(spec);
  const digest = digestOf(image);
  const path = resolve(folder, spec.name);
  const size = image.bytes.length + DIGEST_BYTES + LOCK_BYTES;
  const advice = 'call openMmv first, with shared: true and the same options';
  return () => {
    if (!statSync(path, { throwIfNoEntry: false }))
      throw Object.assign(new RangeError(`there is no ${path} to join; ${advice}`), { code: 'ENOENT' });
    const fd = openSync(path, 'r+');
    try {
      const theirs = Buffer.alloc(DIGEST_BYTES);
      if (fstatSync(fd).size === size) readSync(fd, theirs, 0, DIGEST_BYTES, image.bytes.length);
      if (!theirs.equals(digest)) refuse(`${path} was declared differently; ${advice}`);
      return opened(path, image, mapped(fd, size));
    } finally {
      closeSync(fd);
    }
  };
}

function opened(path: string, { bytes, ...places }: Image, mapping: Mapped, goesOnClose = false): MappedFile {
  const { memory } = mapping;
  const generation = new Int32Array(memory, HEADER.generations + (LITTLE_ENDIAN ? 0 : 4), 1);
  const lock =
    memory.byteLength > bytes.length ? new Int32Array(memory, bytes.length + DIGEST_BYTES, 1) : undefined;
  let isOpen = true;
  const standing: MappedFile['standing'] = () => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    // Once we have closed a file, another can get its inode number.
    return stats ? (isOpen && stats.ino === mapping.inode ? 'current' : 'replaced') : 'deleted';
  };
  const close = (): void => {
    if (!isOpen) return;
    try {
      if (!goesOnClose || standing() !== 'current') return;
      tellingJoiners(path, () => rmSync(path, { force: true }));
      announceChange(dirname(path));
    } finally {
      isOpen = false;
      mapping.release();
    }
  };
  return { ...places, path, memory, generation, lock, isOpen: () => isOpen, standing, close };
}
