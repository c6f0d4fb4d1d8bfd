import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { constants as zlib, gunzipSync } from 'node:zlib';
import { MAX_LINE_BYTES, NEWLINE } from '../lines/splitter.js';
import type { FileCheckpoint } from './checkpoint.js';
import { identityOf, isAbsence, type Found } from './found.js';
import { isCompressed } from './rotated-names.js';

export const HEAD_BYTES = 256;
export const TAIL_BYTES = 128;
/** Enough of a gzip file to unpack its head. */
const GZIP_HEAD_BYTES = 2048;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);
/** Random bytes have three times as many in a head, and text has next to none. */
const BINARY_CONTROLS = 8;

/** Another file has taken a name since it was looked at, or none has it. */
export class FileMoved extends Error {}

export function openFound({ path, identity }: Found): number {
  let fd: number;
  try {
    // Whatever was at the path a moment ago, a FIFO or a terminal may be there now.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  } catch (error) {
    throw isAbsence(error) ? new FileMoved() : error;
  }
  const stats = fstatSync(fd, { bigint: true });
  if (stats.isFile() && identityOf(stats) === identity) return fd;
  closeSync(fd);
  throw new FileMoved();
}

export function bytesAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
}

export const isGzip = (start: Buffer): boolean => start.subarray(0, 2).equals(GZIP_MAGIC);

const decode = (base64: string): Buffer => Buffer.from(base64, 'base64');

/** Whether one begins as the other does. */
export function startAlike(a: Buffer, b: Buffer): boolean {
  const length = Math.min(a.length, b.length);
  return a.compare(b, 0, length, 0, length) === 0;
}

/** What a file holds, as far as that tells it from others. It keeps no descriptor. */
export class Content {
  /** `opaque` is anything that cannot be read as lines, such as xz or what `shred` leaves. */
  readonly kind: 'plain' | 'gzip' | 'opaque';
  /** Its first bytes, unpacked. */
  readonly head: Buffer;

  /** A file that has a rotated name is not taken for text on trust, unless its log `isBinary` too. */
  constructor(
    private readonly file: Found,
    hasRotatedName: boolean,
    isBinary: boolean,
  ) {
    const start = this.#bytesAt(0, GZIP_HEAD_BYTES);
    const packed = hasRotatedName && isGzip(start);
    const head = (packed ? unpackStart(start) : start)?.subarray(0, HEAD_BYTES);
    const isOpaque =
      !head || (hasRotatedName && !packed && (isCompressed(file.path) || (!isBinary && looksBinary(head))));
    this.kind = isOpaque ? 'opaque' : packed ? 'gzip' : 'plain';
    this.head = isOpaque ? Buffer.alloc(0) : Buffer.from(head);
  }

  /** Whether it has all the content that the checkpoint was taken of, and perhaps more. Of gzip, only the head tells. */
  holds({ head, tail, end }: Pick<FileCheckpoint, 'head' | 'tail' | 'end'>): boolean {
    const [first, last] = [decode(head), decode(tail)];
    if (this.kind === 'opaque' || this.head.length < first.length || !startAlike(this.head, first))
      return false;
    if (this.kind === 'gzip') return true;
    return (
      this.file.size >= end &&
      end >= last.length &&
      this.#bytesAt(end - last.length, last.length).equals(last)
    );
  }

  /** Whether it is a copy of that content. Lines may have been read after the copy was made. */
  isCopyOf(original: FileCheckpoint): boolean {
    if (this.holds(original)) return true;
    const isShorter = this.kind === 'gzip' || this.file.size < original.end;
    return isShorter && this.head.length > 0 && startAlike(this.head, decode(original.head));
  }

  /** Of all that it holds. A gzip file gives only its head. */
  fingerprint(): Pick<FileCheckpoint, 'head' | 'tail' | 'end'> {
    return this.fingerprintAt(this.kind === 'plain' ? this.file.size : 0);
  }

  /** Of all before this offset, and at least of its head. */
  fingerprintAt(offset: number): Pick<FileCheckpoint, 'head' | 'tail' | 'end'> {
    const end = Math.max(offset, this.head.length);
    const length = this.kind === 'plain' ? Math.min(end, TAIL_BYTES) : 0;
    const tail = length > 0 ? this.#bytesAt(end - length, length).toString('base64') : '';
    return { head: this.head.toString('base64'), tail, end };
  }

  /** Whether nothing lies past this offset. A gzip file ends with its unpacked size, less any multiple of 4 GiB. */
  endsBy(offset: number): boolean {
    if (this.kind !== 'gzip') return this.file.size <= offset;
    const size = this.#bytesAt(Math.max(0, this.file.size - 4), 4);
    return size.length === 4 && size.readUInt32LE() === offset % 2 ** 32;
  }

  /** The start of the line that is being written. */
  lastLineStart(): number {
    const { size } = this.file;
    if (size === 0 || this.#bytesAt(size - 1, 1)[0] === NEWLINE) return size;
    const from = Math.max(0, size - MAX_LINE_BYTES);
    return from + this.#bytesAt(from, size - from).lastIndexOf(NEWLINE) + 1;
  }

  #bytesAt(offset: number, length: number): Buffer {
    const fd = openFound(this.file);
    try {
      return bytesAt(fd, offset, length);
    } finally {
      closeSync(fd);
    }
  }
}

function unpackStart(start: Buffer): Buffer | undefined {
  try {
    return gunzipSync(start, { finishFlush: zlib.Z_SYNC_FLUSH });
  } catch {
    return undefined;
  }
}

export function looksBinary(head: Buffer): boolean {
  // NULs are holes; the other exceptions are blanks and colour codes.
  const isControl = (byte: number): boolean =>
    byte > 0 && byte < 0x20 && byte !== 0x1b && (byte < 9 || byte > 13);
  return head.filter(isControl).length >= BINARY_CONTROLS;
}
