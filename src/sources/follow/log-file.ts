import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  realpathSync,
  type BigIntStats,
} from 'node:fs';
import { LineSplitter, MAX_LINE_BYTES, NEWLINE, type BatchReceiver } from '../../lines/splitter.js';
import { libc } from '../../os/libc.js';
import { identityOf } from './finder.js';
import type { Fingerprint, Place, Position } from './position.js';

const HEAD_BYTES = 256;
const TAIL_BYTES = 128;
/** Large, as counting a chunk has a fixed cost. */
const CHUNK_BYTES = 1024 * 1024;
const SEEK_DATA = 3;

const lseek = libc<(fd: number, offset: number, whence: number) => number | bigint>(
  'int64_t lseek64(int, int64_t, int)',
);

// Reads are synchronous and their bytes are only lent, so one buffer serves every file.
const scratch = Buffer.allocUnsafeSlow(TAIL_BYTES + CHUNK_BYTES);

/** Where one file's lines go. */
export interface Sink {
  readonly push: BatchReceiver;
  /** Bytes of whole lines that were pushed and are yet to be counted. */
  readonly pendingBytes: number;
  readonly table: unknown;
}

export type OpenSink = (place: Place) => Sink;

/** An open regular file, and how far it has been read. */
export class LogFile {
  readonly identity: string;
  readonly inode: string;
  #sink: Sink | undefined;
  #splitter = this.#newSplitter();
  /** The pieces so far of a line that is over the limit. */
  #longLineBytes = 0;
  #end = 0;
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);

  /** Call it with the user's rights. */
  static open(path: string, openSink: OpenSink): LogFile {
    // Whatever was at the path a moment ago, a FIFO or a terminal may be there now.
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
    try {
      const stats = fstatSync(fd, { bigint: true });
      if (!stats.isFile()) throw new Error('not a regular file');
      // A link into /proc/self/fd leads past closed folders to files that we hold for others.
      // Resolving the true path proves that this user can reach the file unaided.
      const truePath = realpathSync.native(`/proc/self/fd/${fd}`);
      // The kernel lets a process read its own `maps` and the like, whatever its rights.
      const task = /^\/proc\/(\d+)\//.exec(truePath)?.[1];
      if (task && existsSync(`/proc/self/task/${task}`))
        throw new Error("it describes the agent's own process");
      return new LogFile(fd, truePath, stats, openSink);
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  private constructor(
    readonly fd: number,
    public path: string,
    stats: BigIntStats,
    private readonly openSink: OpenSink,
  ) {
    this.identity = identityOf(stats);
    this.inode = String(stats.ino);
  }

  /** How many bytes have been read, with those of an unfinished line. */
  get end(): number {
    return this.#end;
  }

  get position(): Position {
    const { pendingBytes = 0, table } = this.#sink ?? {};
    const offset = this.#end - this.#splitter.heldBytes - this.#longLineBytes - pendingBytes;
    return {
      path: this.path,
      inode: this.inode,
      offset,
      table,
      ...encode(this.#head, this.#tail, this.#end),
    };
  }

  size(): number {
    return fstatSync(this.fd).size;
  }

  /** Of all that the file holds now. */
  fingerprint(): Fingerprint {
    const size = this.size();
    return encode(this.#headOf(size), this.#tailOf(size), size);
  }

  /** Whether the file has the content that the fingerprint was taken of, and perhaps more. */
  holds({ head, tail, end }: Fingerprint): boolean {
    return this.#holds(Buffer.from(head, 'base64'), Buffer.from(tail, 'base64'), end);
  }

  /** Whether it is a copy of that content. Lines may have been read after the copy was made. */
  isCopyOf(original: Fingerprint): boolean {
    const size = this.size();
    if (size >= original.end) return this.holds(original);
    return size > 0 && this.#has(Buffer.from(original.head, 'base64').subarray(0, size), 0);
  }

  /** Whether what was read has gone, even if the file has since grown past its old size. */
  wasTruncated(): boolean {
    return !this.#holds(this.#head, this.#tail, this.#end);
  }

  /** Forgets any unfinished line. */
  seek(place: Place): void {
    this.#sink = this.openSink(place);
    this.#splitter = this.#newSplitter();
    this.#longLineBytes = 0;
    this.#moveTo(place.offset);
  }

  /** The start of the line that is being written at this offset. */
  lineStart(offset: number): number {
    if (offset === 0 || this.#tailOf(offset).at(-1) === NEWLINE) return offset;
    const from = Math.max(0, offset - MAX_LINE_BYTES);
    return from + this.#bytesAt(from, offset - from).lastIndexOf(NEWLINE) + 1;
  }

  /** Passes on the lines of one more chunk. */
  read(): 'read' | 'nothing' | 'truncated' {
    if (this.#inHole()) this.#skipHole();
    // Reading the tail again in the same call leaves no moment in which a truncation could go unseen.
    const known = this.#tail.length;
    const bytes = scratch.subarray(0, readSync(this.fd, scratch, 0, known + CHUNK_BYTES, this.#end - known));
    if (!bytes.subarray(0, known).equals(this.#tail) || !this.#has(this.#head, 0)) return 'truncated';
    const fresh = bytes.subarray(known);
    if (fresh.length === 0) return 'nothing';

    const textStart = this.#inHole() ? fresh.findIndex((byte) => byte !== 0) : 0;
    if (this.#head.length < HEAD_BYTES && this.#head.length === this.#end) {
      this.#head = Buffer.concat([this.#head, fresh], Math.min(HEAD_BYTES, this.#end + fresh.length));
    }
    this.#tail = Buffer.from(bytes.subarray(-TAIL_BYTES));
    this.#end += fresh.length;
    if (textStart >= 0) this.#splitter.push(fresh.subarray(textStart));
    return 'read';
  }

  /** Passes on an unterminated last line, and says whether there was one. */
  flush(): boolean {
    const held = this.#splitter.heldBytes > 0;
    this.#splitter.end();
    return held;
  }

  close(): void {
    closeSync(this.fd);
  }

  #newSplitter(): LineSplitter {
    return new LineSplitter((bytes, kind) => {
      this.#longLineBytes = kind === 'piece' ? this.#longLineBytes + bytes.length : 0;
      this.#sink?.push(bytes, kind);
    });
  }

  #moveTo(offset: number): void {
    this.#end = offset;
    this.#head = this.#headOf(offset);
    this.#tail = this.#tailOf(offset);
  }

  /** A writer without O_APPEND goes on at its old offset after a truncation, which leaves NULs before it. */
  #inHole(): boolean {
    return this.#splitter.heldBytes === 0 && this.#tail.every((byte) => byte === 0);
  }

  #skipHole(): void {
    const data = Number(lseek(this.fd, this.#end, SEEK_DATA));
    if (data > this.#end && !this.wasTruncated()) this.#moveTo(data);
  }

  #headOf(end: number): Buffer {
    return this.#bytesAt(0, Math.min(end, HEAD_BYTES));
  }

  #tailOf(end: number): Buffer {
    const length = Math.min(end, TAIL_BYTES);
    return this.#bytesAt(end - length, length);
  }

  #holds(head: Buffer, tail: Buffer, end: number): boolean {
    return this.size() >= end && this.#has(head, 0) && this.#has(tail, end - tail.length);
  }

  #has(bytes: Buffer, offset: number): boolean {
    return offset >= 0 && this.#bytesAt(offset, bytes.length).equals(bytes);
  }

  #bytesAt(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(length);
    return bytes.subarray(0, readSync(this.fd, bytes, 0, length, offset));
  }
}

function encode(head: Buffer, tail: Buffer, end: number): Fingerprint {
  return { head: head.toString('base64'), tail: tail.toString('base64'), end };
}
