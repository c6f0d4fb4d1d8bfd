import { padded } from './byte-writer.js';

/** The peer's bytes break the format. Decoders throw nothing else. */
export class MalformedError extends Error {
  override readonly name = 'MalformedError';
}

/** Reads big-endian fields, and never past the end of the one message it was given. */
export class ByteReader {
  constructor(
    readonly buffer: Buffer,
    public offset = 0,
  ) {}

  get remaining(): number {
    return this.buffer.length - this.offset;
  }

  /** Passes over `count` bytes, and returns where they start. */
  skip(count: number): number {
    if (count < 0 || this.offset < 0 || count > this.remaining) {
      throw new MalformedError(`${count} bytes at offset ${this.offset} do not fit in ${this.buffer.length}`);
    }
    this.offset += count;
    return this.offset - count;
  }

  word(): number {
    return this.buffer.readInt32BE(this.skip(4));
  }

  /** A view, not a copy. */
  bytes(count: number): Buffer {
    return this.buffer.subarray(this.skip(count), this.offset);
  }

  /** Passes over the padding after `count` bytes, which the end of a message may lack. */
  skipPadding(count: number): void {
    this.skip(Math.min(padded(count) - count, this.remaining));
  }

  /** The protocol's string: a byte count, the bytes, padding. */
  string(): string {
    const count = this.word();
    const text = this.bytes(count).toString();
    this.skipPadding(count);
    return text;
  }

  /** Reads `count` items of at least one word each. The count is checked first, so a lie costs nothing. */
  list<Item>(count: number, readItem: () => Item): Item[] {
    if (count < 0 || count * 4 > this.remaining) {
      throw new MalformedError(`${count} items do not fit in the ${this.remaining} bytes left`);
    }
    return Array.from({ length: count }, readItem);
  }
}
