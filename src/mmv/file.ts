import { createHash, randomUUID } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fstatSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { checkFile, refuse } from './check.js';
import { findConflict } from './conflicts.js';
import { encodeFile, type Image } from './encode.js';
import { announceChange, explainFolderError, liveNeighbours } from './folder.js';
import { FLAGS, HEADER, type FileSpec } from './format.js';
import { mapFile, type Mapping } from './mapping.js';

/** A shared file ends in a part that the agent ignores: a digest of the declaration, then a lock. */
const DIGEST_BYTES = 32;
const LOCK_BYTES = 8;

export interface MappedFile extends Omit<Image, 'bytes'> {
  readonly path: string;
  readonly memory: ArrayBuffer;
  /** Present when several threads or processes may write. */
  readonly lock: Int32Array | undefined;
  readonly close: () => void;
}

const digestOf = (image: Image): Buffer => createHash('sha256').update(image.bytes).digest();

/** Checks the declaration, then puts its file in place of any other of that name, whole and in one step. */
export function publishFile(folder: string, spec: FileSpec, shared: boolean): MappedFile {
  checkFile(spec);
  const image = encodeFile(spec);
  const trailer = shared ? [digestOf(image), Buffer.alloc(LOCK_BYTES)] : [];
  const path = resolve(folder, spec.name);
  try {
    const conflict = findConflict(spec, liveNeighbours(folder, spec.name));
    if (conflict) refuse(conflict);
    const { mapping, inode } = create(folder, path, Buffer.concat([image.bytes, ...trailer]));
    announceChange(folder);
    return opened(path, image, mapping, spec.flags & FLAGS.process ? () => withdraw(path, inode) : undefined);
  } catch (error) {
    throw explainFolderError(folder, error);
  }
}

/** The agent never looks again at a file that it found empty or unreadable, so a draft has a name that it skips. */
function create(folder: string, path: string, bytes: Buffer): { mapping: Mapping; inode: bigint } {
  const draft = join(folder, `.${randomUUID()}`);
  const fd = openSync(draft, 'wx+', 0o600);
  let mapping: Mapping | undefined;
  try {
    writeFileSync(fd, bytes);
    fchmodSync(fd, 0o644);
    mapping = mapFile(fd, bytes.length);
    stamp(mapping.memory);
    renameSync(draft, path);
    return { mapping, inode: fstatSync(fd, { bigint: true }).ino };
  } catch (error) {
    mapping?.release();
    rmSync(draft, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

function withdraw(path: string, inode: bigint): void {
  // A successor may have taken the name by now.
  if (statSync(path, { bigint: true, throwIfNoEntry: false })?.ino !== inode) return;
  rmSync(path, { force: true });
  announceChange(dirname(path));
}

function stamp(memory: ArrayBuffer): void {
  const now = BigInt(Date.now());
  new BigUint64Array(memory, HEADER.generations, 2).fill(((now / 1000n) << 32n) | ((now % 1000n) * 1000n));
  new Int32Array(memory, HEADER.pid, 1)[0] = process.pid;
}

/** Maps the shared file that another thread or process published from the same declaration. */
export function joinFile(folder: string, spec: FileSpec): MappedFile {
  checkFile(spec);
  const image = encodeFile(spec);
  const path = resolve(folder, spec.name);
  const size = image.bytes.length + DIGEST_BYTES + LOCK_BYTES;
  const advice = 'call openMmv first, with shared: true and the same options';
  if (!statSync(path, { throwIfNoEntry: false })) refuse(`there is no ${path} to join; ${advice}`);
  const fd = openSync(path, 'r+');
  try {
    const mapping = fstatSync(fd).size === size ? mapFile(fd, size) : undefined;
    if (mapping && digestOf(image).equals(Buffer.from(mapping.memory, image.bytes.length, DIGEST_BYTES))) {
      return opened(path, image, mapping);
    }
    mapping?.release();
    return refuse(`${path} was declared differently; ${advice}`);
  } finally {
    closeSync(fd);
  }
}

function opened(
  path: string,
  { bytes, slots, indoms }: Image,
  mapping: Mapping,
  beforeClose?: () => void,
): MappedFile {
  const { memory } = mapping;
  const lock =
    memory.byteLength > bytes.length ? new Int32Array(memory, bytes.length + DIGEST_BYTES, 1) : undefined;
  let isOpen = true;
  const close = (): void => {
    if (!isOpen) return;
    isOpen = false;
    try {
      beforeClose?.();
    } finally {
      mapping.release();
    }
  };
  return { path, memory, slots, indoms, lock, close };
}
