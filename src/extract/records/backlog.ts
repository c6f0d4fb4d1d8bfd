import { isAscii } from 'node:buffer';
import { NEWLINE } from '../../lines/splitter.js';

/** Text is made a span at a time and dropped at once, since the garbage collector copies whatever lives on. */
const SPAN_BYTES = 48 * 1024;
const BLOCK_BYTES = 2 * 1024 * 1024;

/** Some whole lines, or the place of one that was too long to keep. */
export interface Span {
  /** How many bytes of the input it stands for. */
  readonly size: number;
  /** Empty for an over-long line. */
  readonly bytes: Buffer;
  readonly ascii: boolean;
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
  if (shared.spans === 0) shared.used = 0;
  if (shared.used + lines.length > shared.bytes.length) {
    shared = { bytes: Buffer.allocUnsafeSlow(Math.max(BLOCK_BYTES, lines.length)), used: 0, spans: 0 };
  }
  const bytes = shared.bytes.subarray(shared.used, shared.used + lines.length);
  bytes.set(lines);
  shared.used += lines.length;
  shared.spans++;
  return { size, bytes, ascii: isAscii(bytes), block: shared };
}

/** An input's lines that have yet to be counted. */
export class Backlog {
  readonly spans: Span[] = [];
  /** How much of the first span is done. */
  offset = 0;
  size = 0;

  /** Takes a copy. */
  add(lines: Buffer): void {
    for (let at = 0, end; at < lines.length; at = end) {
      end = lines.indexOf(NEWLINE, at + SPAN_BYTES) + 1 || lines.length;
      this.spans.push(keep(lines.subarray(at, end), end - at));
    }
    this.size += lines.length;
  }

  addLongLine(size: number): void {
    this.spans.push(keep(Buffer.alloc(0), size));
    this.size += size;
  }

  /** Lets go of this many bytes at the start. */
  drop(size: number): void {
    this.size -= size;
    this.offset += size;
    let done = 0;
    for (const span of this.spans) {
      if (this.offset < span.size) break;
      this.offset -= span.size;
      span.block.spans--;
      done++;
    }
    this.spans.splice(0, done);
  }
}
