import type { Shortcut } from '../fast/shortcut.js';
import type { RecordReader } from '../reader.js';
import type { Slice } from '../slice.js';
import type { Backlog, Span } from './backlog.js';
import type { Held, Joiner, Part } from './joiner.js';
import { TOO_LONG, TOO_SLOW, type Records } from './records.js';
import { endOfLine, lineOf, rawTextOf, withoutLastBlankLines } from './text.js';

/** How far a turn of work has got. It is replaced whole, so a deadline cannot leave it half changed. */
interface Cursor {
  readonly held: Held;
  /** Bytes of the backlog that are in `held` or in the slice. The slice itself counts those that took the shortcut. */
  readonly taken: number;
  /** The place in the slice of the record that has ended. The slice says whether it has been read. */
  readonly index: number;
}

/** Records that may have several lines. */
export class JoinedRecords implements Records {
  #cursor: Cursor;
  #settled: Cursor;
  /** The place in the backlog at which whatever is open must end. */
  #endAt: number | undefined;

  constructor(
    private readonly backlog: Backlog,
    private readonly joiner: Joiner,
    private readonly reader: RecordReader,
    private readonly shortcut: Shortcut,
    saved: unknown,
  ) {
    this.#cursor = this.#settled = { held: joiner.restore(saved), taken: 0, index: 0 };
  }

  get isDue(): boolean {
    return this.#cursor.held.ended !== null || this.#endAt !== undefined;
  }

  get nextBytes(): number {
    return this.#cursor.held.ended?.bytes ?? this.backlog.firstLine().bytes.length;
  }

  get uncountedBytes(): number {
    return this.joiner.uncountedBytes(this.#cursor.held);
  }

  get saved(): unknown {
    return this.joiner.save(this.#cursor.held);
  }

  get timeoutMs(): number | undefined {
    return this.joiner.timeoutMs(this.#cursor.held);
  }

  end(): void {
    this.#endAt = this.backlog.size;
  }

  fill(slice: Slice, fault?: string): void {
    try {
      let from = this.backlog.offset;
      for (const span of this.backlog.spans) {
        if (!this.#readSpan(span, from, slice, fault)) return;
        from = 0;
      }
      this.#readEnded(slice, fault);
    } catch (error) {
      // A regex can run out of stack before it runs out of time. If it is not the first, it will be next time.
      if (!(error instanceof RangeError)) throw error;
      if (!this.hasProgressed(slice)) this.giveUp(slice);
    }
  }

  hasProgressed(slice: Slice): boolean {
    return slice.records > 0 || this.#cursor !== this.#settled;
  }

  giveUp(slice: Slice): void {
    const { held } = this.#cursor;
    const { bytes, size } = this.backlog.firstLine();
    if (held.ended) this.#read(held.ended, slice, TOO_SLOW);
    else if (this.#endAt === 0) this.#endStep(slice, TOO_SLOW);
    else
      this.#offer({ text: bytes.toString('latin1', 0, 200), lines: 1, bytes: size, fault: TOO_SLOW }, slice);
  }

  settle(slice: Slice): number {
    const { held, taken, index } = this.#cursor;
    const left = index < slice.records ? { ...held, ended: null } : held;
    this.#cursor = this.#settled = { held: left, taken: 0, index: 0 };
    if (this.#endAt !== undefined) this.#endAt -= taken + slice.bytes;
    return taken + slice.bytes;
  }

  /** Says whether the slice has room for more. */
  #readSpan(span: Span, from: number, slice: Slice, fault: string | undefined): boolean {
    let [text, textStart] = ['', from];
    for (let at = from; at < span.size;) {
      if (!this.#readEnded(slice, fault)) return false;
      if (at === textStart + text.length) {
        if (!fault && !this.#cursor.held.open[0] && this.#endAt === undefined) {
          at = this.shortcut.take(span, at, slice);
          if (at === span.size || slice.isFull) break;
        }
        [text, textStart] = [rawTextOf(span, at, this.shortcut.leave()), at];
      }
      const line = this.#lineAt(text, at - textStart, span);
      if (this.#offer(line, slice)) at += line.bytes;
    }
    return !slice.isFull;
  }

  #lineAt(text: string, at: number, { size }: Span): Part {
    if (text === '') return { text, lines: 1, bytes: size, fault: TOO_LONG };
    if (this.joiner.takesAll) {
      const lines = lineOf(text, at).split(/\r?\n/);
      return { text: lines.join('\n'), lines: lines.length, bytes: text.length - at };
    }
    const end = endOfLine(text, at);
    return { text: lineOf(text, at, end), lines: 1, bytes: end - at };
  }

  /** Says whether the line was taken. */
  #offer(line: Part, slice: Slice): boolean {
    const { taken } = this.#cursor;
    const { held, isTaken } = this.joiner.add(this.#cursor.held, line);
    this.#cursor = { held, taken: isTaken ? taken + line.bytes : taken, index: slice.records };
    return isTaken;
  }

  /** Reads each record that ends before the next line, and says whether the slice has room for more. */
  #readEnded(slice: Slice, fault: string | undefined): boolean {
    while (!slice.isFull) {
      const { held, taken } = this.#cursor;
      if (held.ended) {
        this.#read(held.ended, slice, fault);
        this.#cursor = { held: { partial: held.partial, open: held.open, ended: null }, taken, index: 0 };
      } else if (taken + slice.bytes === this.#endAt) this.#endStep(slice);
      else return true;
    }
    return false;
  }

  #endStep(slice: Slice, fault?: string): void {
    const held = this.joiner.end(this.#cursor.held, fault);
    if (held) this.#cursor = { held, taken: this.#cursor.taken, index: slice.records };
    else this.#endAt = undefined;
  }

  #read(record: Part, slice: Slice, given: string | undefined): void {
    const { text, lines, miss, envelope, fault = given } = record;
    if (lines === 0) return;
    if (fault) this.reader.abandon(text, 0, slice, fault, lines);
    else if (miss) slice.endRecord(text, slice.table, 0, lines, miss);
    else {
      this.reader.checkDecoding(text, slice);
      this.reader.read(withoutLastBlankLines(text), 0, slice, lines, envelope);
    }
  }
}
