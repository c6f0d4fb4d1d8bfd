import { isAscii } from 'node:buffer';
import { NEWLINE, type BatchKind } from '../../lines/splitter.js';

/** A span ends with the line that passes this, so that it has about as many as the shortcut takes at once. */
export const SPAN_BYTES = 320 * 1024;
const ESC = 0x1b;
const BLOCK_BYTES = 2 * 1024 * 1024;

/** Some whole lines, or the place of one that was too long to keep. */
export interface Span {
  /** How many bytes of the input it stands for. */
  readonly size: number;
  /** Empty for an over-long line. */
  readonly bytes: Buffer;
  /** It is ASCII with no colour codes, so its bytes are its text. */
  readonly isPlain: boolean;
  readonly block: Block;
}

interface Block {
  readonly bytes: Buffer;
  used: number;
  spans: number;
}

// All inputs share a block and start it over whenever it empties, so that copying in touches no new pages.
let shared: Block = { bytes: Buffer.alloc(0), used: 0, spans: 0 };

function keep(lines: Buffer, size: number): Span {
  // It would make the shared block that large for good. Only joined pieces are so long, and they are a copy already.
  if (lines.length > BLOCK_BYTES) {
    return { size, bytes: lines, isPlain: false, block: { bytes: lines, used: size, spans: 1 } };
  }
  if (shared.spans === 0) shared.used = 0;
  if (shared.used + lines.length > shared.bytes.length) {
    shared = { bytes: Buffer.allocUnsafeSlow(BLOCK_BYTES), used: 0, spans: 0 };
  }
  const bytes = shared.bytes.subarray(shared.used, shared.used + lines.length);
  bytes.set(lines);
  shared.used += lines.length;
  shared.spans++;
  return { size, bytes, isPlain: isAscii(bytes) && !bytes.includes(ESC), block: shared };
}

/** An input's lines that have yet to be looked at. */
export class Backlog {
  readonly spans: Span[] = [];
  /** How much of the first span is done. */
  offset = 0;
  size = 0;
  #pieces: Buffer[] = [];
  #longLineBytes = 0;

  /** A line that comes in pieces is kept if it has no more than `longLineLimit` bytes. */
  constructor(private readonly longLineLimit: number) {}

  /** Takes a copy of a batch from a `LineSplitter`. */
  push(bytes: Buffer, kind: BatchKind): void {
    if (kind !== 'piece' && this.#longLineBytes === 0) return this.#add(bytes);
    const size = (this.#longLineBytes += bytes.length);
    if (size <= this.longLineLimit) this.#pieces.push(Buffer.from(bytes));
    else this.#pieces = [];
    if (kind === 'piece') return;
    this.spans.push(keep(Buffer.concat(this.#pieces), size));
    this.size += size;
    this.#pieces = [];
    this.#longLineBytes = 0;
  }

  #add(lines: Buffer): void {
    for (let at = 0, end; at < lines.length; at = end) {
      end = lines.indexOf(NEWLINE, at + SPAN_BYTES) + 1 || lines.length;
      this.spans.push(keep(lines.subarray(at, end), end - at));
    }
    this.size += lines.length;
  }

  /** The next line, with its newline, and how many bytes it stands for. It is empty if it was too long to keep. */
  firstLine(): { bytes: Buffer; size: number } {
    const { bytes, size } = this.spans[0] ?? { bytes: Buffer.alloc(0), size: 0 };
    const line = bytes.subarray(this.offset, bytes.indexOf(NEWLINE, this.offset) + 1 || bytes.length);
    return { bytes: line, size: line.length || size };
  }

  /** Lets go of this many bytes at the start. */
  drop(size: number): void {
    this.size -= size;
    let left = this.offset + size;
    let done = 0;
    for (const span of this.spans) {
      if (left < span.size) break;
      left -= span.size;
      span.block.spans--;
      done++;
    }
    // `| 0` keeps it an integer for V8, and so every position that is worked out from it.
    this.offset = left | 0;
    this.spans.splice(0, done);
  }
}
