import { closeSync, createReadStream, fstatSync, readSync, type ReadStream } from 'node:fs';
import { constants } from 'node:os';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { lastErrno, libc } from '../os/libc.js';
import { softLimit } from '../os/own-limits.js';
import type { Checkpoints, FileCheckpoint } from './checkpoint.js';
import { HEAD_BYTES, TAIL_BYTES, bytesAt, isGzip, openFound } from './content.js';
import { MAX_FILE_BYTES, TOO_LARGE, type FileStatus } from './found.js';
import { HoleSkipper } from './holes.js';
import type { Carrier } from './rotation.js';
import type { Host, Sink } from './sink.js';

/** Large, as counting a chunk has a fixed cost. */
const CHUNK_BYTES = 1024 * 1024;
const HEADER_BYTES = 64 * 1024;
/** For searches, and for the thread behind each deadline: Node aborts if that cannot start. */
const SPARE_DESCRIPTORS = 16;
const SEEK_DATA = 3;

const lseek = libc<(fd: number, offset: number, whence: number) => number | bigint>(
  'int64_t lseek64(int, int64_t, int)',
);

// Reads are synchronous and their bytes are only lent, so one buffer serves every file. A large buffer starts just
// past a page's edge, and AMD processors copy whole pages to there six times slower.
const scratch = Buffer.allocUnsafeSlow(64 + TAIL_BYTES + CHUNK_BYTES).subarray(64);

/** An open file. It reads on from its checkpoint, and moves that forward as lines are counted. */
export class LogFile {
  readonly identity: string;
  readonly fd: number;
  readonly isPacked: boolean;
  /** As last seen. */
  status: FileStatus;
  #reading: { readonly sink: Sink; readonly lines: HoleSkipper } | undefined;
  #unpacker:
    | { readonly packed: ReadStream; readonly chunks: AsyncIterator<Buffer, undefined>; at: number }
    | undefined;
  /** How far it has been read, and the bytes just before. */
  #end: number;
  #tail: Buffer;

  /** `stateBefore` gives the parser's state at the end of the log's previous file, if that has been read. */
  constructor(
    readonly id: number,
    { file, hasRotatedName }: Carrier,
    private readonly checkpoints: Checkpoints,
    private readonly host: Host,
    private readonly stateBefore: () => unknown,
  ) {
    this.identity = file.identity;
    this.status = { size: file.size, mtime: file.mtime, isRemoved: false };
    this.#end = this.checkpoint.offset;
    this.fd = openFound(file);
    try {
      const limit = softLimit('descriptors');
      if (this.fd >= limit - SPARE_DESCRIPTORS)
        throw new Error(`EMFILE: too many open files, as the limit is ${limit}`);
      this.isPacked = hasRotatedName && isGzip(bytesAt(this.fd, 0, 2));
      this.#tail = this.isPacked ? Buffer.alloc(0) : this.#bytesBefore(this.#end);
    } catch (error) {
      closeSync(this.fd);
      throw error;
    }
  }

  get checkpoint(): FileCheckpoint {
    return this.checkpoints.files.get(this.id) as FileCheckpoint;
  }

  get isRemoved(): boolean {
    return this.status.isRemoved;
  }

  /** Of a packed file, the packed bytes. */
  get unreadBytes(): number {
    return Math.max(
      0,
      this.status.size - (this.isPacked ? (this.#unpacker?.packed.bytesRead ?? 0) : this.#end),
    );
  }

  get recordTimeoutMs(): number | undefined {
    return this.#reading?.sink.recordTimeoutMs;
  }

  look(): FileStatus {
    try {
      const { size, mtimeMs, nlink } = fstatSync(this.fd, { bigint: true });
      this.status = {
        size: Math.min(Number(size), MAX_FILE_BYTES),
        mtime: Number(mtimeMs),
        isRemoved: nlink === 0n,
      };
    } catch {
      // A network file system disowns a file that another host removed.
      this.status = { ...this.status, size: this.#end, isRemoved: true };
    }
    return this.status;
  }

  /** Its first bytes as they are now, which for a packed file are none. Undefined if it can no longer be read. */
  head(): Buffer | undefined {
    try {
      return bytesAt(this.fd, 0, this.isPacked ? 0 : HEAD_BYTES);
    } catch {
      return undefined;
    }
  }

  /** Whether what was read has gone, even if the file has since grown past its old size. */
  wasTruncated(): boolean {
    return !this.isPacked && !(this.#hasHead() && this.#bytesBefore(this.#end).equals(this.#tail));
  }

  /** Has one more chunk counted. */
  async read(): Promise<'read' | 'nothing' | 'truncated'> {
    const fresh = this.isPacked ? await this.#unpack() : this.#readOn();
    if (fresh === 'truncated') return fresh;
    const isFirst = !this.#reading;
    const { lines } = (this.#reading ??= this.#startReading());
    if (fresh.length === 0 && !isFirst) return 'nothing';
    const head = Buffer.from(this.checkpoint.head, 'base64');
    const more =
      head.length >= this.#end ? fresh.subarray(head.length - this.#end, HEAD_BYTES - this.#end) : undefined;
    if (more?.length) this.#update({ head: Buffer.concat([head, more]).toString('base64') });
    this.#tail = Buffer.concat([this.#tail, fresh.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    this.#end += fresh.length;
    if (fresh.length === 0) return 'nothing';
    lines.push(fresh);
    await this.#count();
    return 'read';
  }

  /** Ends a record that silence has left open. */
  async endRecord(): Promise<void> {
    this.#reading?.sink.endRecord();
    await this.#count();
  }

  /** Counts what is left, an unterminated last line too. */
  async finish(): Promise<void> {
    this.#reading?.lines.end();
    await this.#count();
    await this.endRecord();
  }

  close(): void {
    // The stream closes the descriptor, once no read of it is under way.
    if (this.#unpacker) void this.#unpacker.packed.destroy();
    else closeSync(this.fd);
  }

  #startReading(): { sink: Sink; lines: HoleSkipper } {
    const { id, path, name = path, offset, table } = this.checkpoint;
    const sink = this.host.openSink({
      id,
      offset,
      file: name,
      midway: offset > 0,
      state: offset > 0 ? table : (this.stateBefore() ?? table),
      firstBytes: () =>
        this.isPacked ? Buffer.alloc(0) : bytesAt(this.fd, 0, Math.min(offset, HEADER_BYTES)),
    });
    return { sink, lines: new HoleSkipper(sink.push, offset) };
  }

  async #count(): Promise<void> {
    if (!this.#reading) return;
    const { sink, lines } = this.#reading;
    const { mtime, size } = this.status;
    const read = { tail: this.#tail.toString('base64'), end: this.#end, mtime, size };
    await sink.drain((bytes, table) => this.#update({ ...read, offset: lines.offsetAfter(bytes), table }));
  }

  #update(changes: Partial<FileCheckpoint>): void {
    this.checkpoints.put({ ...this.checkpoint, ...changes });
  }

  #readOn(): Buffer | 'truncated' {
    // It has the shape of a system error, so that it is reported and not taken for a fault of ours.
    if (this.status.size >= MAX_FILE_BYTES) throw Object.assign(new Error(TOO_LARGE), { errno: 0 });
    if (this.#reading?.lines.isInHole) this.#skipHole(this.#reading.lines);
    // Reading the tail again in the same call leaves no moment in which a truncation could go unseen.
    const known = this.#tail.length;
    const bytes = scratch.subarray(0, readSync(this.fd, scratch, 0, known + CHUNK_BYTES, this.#end - known));
    const isWhole = known === Math.min(this.#end, TAIL_BYTES) && bytes.subarray(0, known).equals(this.#tail);
    return isWhole && this.#hasHead() ? bytes.subarray(known) : 'truncated';
  }

  #skipHole(lines: HoleSkipper): void {
    const { size } = this.look();
    const data = Number(lseek(this.fd, this.#end, SEEK_DATA));
    const end = data >= 0 ? data : lastErrno() === constants.errno.ENXIO ? size : 0;
    if (end <= this.#end || end >= MAX_FILE_BYTES || this.wasTruncated()) return;
    lines.skip(end - this.#end);
    this.#end = end;
  }

  /** The next chunk past the checkpoint. It is empty at the end. */
  async #unpack(): Promise<Buffer> {
    if (!this.#unpacker) {
      const packed = createReadStream('', { fd: this.fd, start: 0 });
      const unpacked = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES / 4 }), () => {});
      this.#unpacker = { packed, chunks: unpacked[Symbol.asyncIterator](), at: 0 };
    }
    for (const unpacker = this.#unpacker; ;) {
      const { value: chunk } = await unpacker.chunks.next();
      await this.host.turn();
      if (!chunk) return Buffer.alloc(0);
      unpacker.at += chunk.length;
      if (unpacker.at > this.#end) return chunk.subarray(-(unpacker.at - this.#end));
    }
  }

  #hasHead(): boolean {
    const head = Buffer.from(this.checkpoint.head, 'base64');
    return bytesAt(this.fd, 0, head.length).equals(head);
  }

  #bytesBefore(end: number): Buffer {
    const length = Math.min(end, TAIL_BYTES);
    return bytesAt(this.fd, end - length, length);
  }
}
