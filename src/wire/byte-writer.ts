import { PM_ERR, PcpError } from '../model/errors.js';

/** PDUs and archive records both state their length in a signed word. */
const MAX_BYTES = 2 ** 31 - 4;

/** Rounds a length up to whole 32-bit words. */
export function padded(length: number): number {
  return (length + 3) & ~3;
}

/** A growing big-endian buffer, meant to be reused: `length = 0` empties it. */
export class ByteWriter {
  buffer: Buffer;
  view: DataView;
  length = 0;

  constructor(capacity = 1024) {
    this.buffer = Buffer.allocUnsafeSlow(capacity);
    this.view = new DataView(this.buffer.buffer);
  }

  /** Makes room for `count` more bytes. This may replace `buffer` and `view`. */
  reserve(count: number): void {
    if (this.length + count <= this.buffer.length) return;
    if (this.length + count > MAX_BYTES) throw new PcpError(PM_ERR.TOOBIG, 'the record is over 2 GiB');
    const doubled = Math.min(this.buffer.length * 2, MAX_BYTES);
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + count, doubled));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
    this.view = new DataView(larger.buffer);
  }

  /** Takes `count` bytes for the caller to fill, and returns their offset. */
  claim(count: number): number {
    const offset = this.length;
    // `reserve` tests this too. Testing first keeps its code from being inlined into every write.
    if (offset + count > this.buffer.length) this.reserve(count);
    this.length = offset + count;
    return offset;
  }

  /** A signed or unsigned 32-bit word. */
  word(value: number): this {
    this.setWord(this.claim(4), value);
    return this;
  }

  setWord(offset: number, value: number): void {
    this.view.setInt32(offset, value);
  }

  /** A signed or unsigned 64-bit integer. */
  long(value: number | bigint): this {
    this.setLong(this.claim(8), value);
    return this;
  }

  setLong(offset: number, value: number | bigint): void {
    if (typeof value === 'bigint') return this.view.setBigUint64(offset, value);
    this.view.setInt32(offset, Math.floor(value * 2 ** -32));
    this.view.setInt32(offset + 4, value);
  }

  bytes(data: Uint8Array): this {
    const offset = this.claim(data.length);
    this.buffer.set(data, offset);
    return this;
  }

  /** UTF-8, with no length and no NUL. */
  text(text: string): this {
    const offset = this.claim(Buffer.byteLength(text));
    this.buffer.write(text, offset);
    return this;
  }

  zeros(count: number): this {
    for (let offset = this.claim(count); offset < this.length; offset++) this.buffer[offset] = 0;
    return this;
  }

  /** Pads to a word boundary. */
  align(): this {
    return this.zeros(padded(this.length) - this.length);
  }

  /** The protocol's string: a byte count, the bytes, padding. */
  string(text: string): this {
    return this.word(Buffer.byteLength(text)).text(text).align();
  }

  /** What was written, as a view that the next write may change. */
  written(): Buffer {
    return this.buffer.subarray(0, this.length);
  }
}
