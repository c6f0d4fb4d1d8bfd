import type { Shortcut } from '../fast/shortcut.js';
import type { RecordReader } from '../reader.js';
import type { Slice } from '../slice.js';
import type { Backlog, Span } from './backlog.js';
import { TOO_LONG, TOO_SLOW, type Records } from './records.js';
import { endOfLine, lineOf, rawTextOf, type Decoding } from './text.js';

/** Each line is a record, so nothing is held, and the slice alone says how far the work got. */
export class LineRecords implements Records {
  readonly isDue = false;
  readonly uncountedBytes = 0;
  readonly saved = undefined;
  readonly timeoutMs = undefined;

  constructor(
    private readonly backlog: Backlog,
    private readonly decoding: Decoding,
    private readonly reader: RecordReader,
    private readonly shortcut: Shortcut,
  ) {}

  get nextBytes(): number {
    return this.backlog.firstLine().bytes.length;
  }

  fill(slice: Slice, fault?: string): void {
    if (fault) return this.giveUp(slice, fault);
    let from = this.backlog.offset;
    for (const span of this.backlog.spans) {
      if (slice.isFull) return;
      if (span.bytes.length > 0) this.#readSpan(span, from, slice);
      else this.reader.abandon('', span.size, slice, TOO_LONG);
      from = 0;
    }
  }

  hasProgressed(slice: Slice): boolean {
    return slice.records > 0;
  }

  giveUp(slice: Slice, fault = TOO_SLOW): void {
    const line = this.backlog.firstLine();
    const text = this.decoding.decode(lineOf(rawTextOf(line)));
    this.reader.abandon(text, line.size, slice, line.bytes.length > 0 ? fault : TOO_LONG);
  }

  settle(slice: Slice): number {
    return slice.bytes;
  }

  end(): void {}

  #readSpan(span: Span, from: number, slice: Slice): void {
    for (let at = from; at < span.size && !slice.isFull;) {
      at = this.shortcut.take(span, at, slice);
      if (at < span.size) at += this.#readLines(rawTextOf(span, at, this.shortcut.leave()), span, slice);
    }
  }

  /** Says how many bytes it read. */
  #readLines(text: string, { isPlain }: Span, slice: Slice): number {
    const { decode, uncolour } = this.decoding;
    let at = 0;
    for (let end; at < text.length && !slice.isFull; at = end) {
      end = endOfLine(text, at);
      let line = lineOf(text, at, end);
      if (!isPlain) this.reader.checkDecoding((line = uncolour(decode(line))), slice);
      this.reader.read(line, end - at, slice);
    }
    return at;
  }
}
