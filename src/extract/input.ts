import { NEWLINE, type BatchKind } from '../lines/splitter.js';
import { Backlog, type Span } from './records/backlog.js';
import { Slicer } from './deadline.js';
import type { LineReader } from './reader.js';
import type { ReadingFilter, Slice } from './slice.js';
import type { TableState } from './formats/table.js';

const CR = 0x0d;

export interface SliceReceiver {
  /** Which lines it wants `readings` of. */
  readonly wants?: ReadingFilter;
  /** The slice is lent for the call. */
  receive(slice: Slice): void;
}

/** How many records one call of `work` takes. After a crash they go one by one, so that the guilty one can be skipped. */
export type Pace = 'many' | 'one' | 'skip one';

/** The lines of one run or one followed file, on their way into a parser's delta. */
export class Input {
  readonly #slicer = new Slicer();
  readonly #backlog = new Backlog();
  #longLineBytes = 0;
  #countedBytes = 0;
  #table: TableState;

  constructor(
    private readonly reader: LineReader,
    table: TableState,
    private readonly receiver: SliceReceiver,
  ) {
    this.#table = table;
  }

  /** Bytes of whole lines that `work` has yet to read. Stop pushing while this is large. */
  get pendingBytes(): number {
    return this.#backlog.size;
  }

  /**
   * Bytes since it was opened that need never be read again. It ends at a line's end. An input that is opened there,
   * with `state`, goes on exactly as this one would.
   */
  get countedBytes(): number {
    return this.#countedBytes;
  }

  /** What the lines before `countedBytes` mean for those after, as data for JSON. */
  get state(): unknown {
    return this.#table;
  }

  /** While a record is open: the silence after which `endRecord` is due. */
  get recordTimeoutMs(): number | undefined {
    return undefined;
  }

  /** Ends any open record, after its timeout or at the end of the lines. The next `work` counts it. */
  endRecord(): void {}

  /** Takes a copy of a batch from a `LineSplitter`. Nothing is read until `work`. */
  readonly push = (bytes: Buffer, kind: BatchKind): void => {
    if (kind === 'piece') this.#longLineBytes += bytes.length;
    else if (this.#longLineBytes === 0) this.#backlog.add(bytes);
    else {
      this.#backlog.addLongLine(this.#longLineBytes + bytes.length);
      this.#longLineBytes = 0;
    }
  };

  /** Counts lines for about 20 ms at most, and says whether any are left. Let the loop turn between calls. */
  work(pace: Pace = 'many'): boolean {
    const backlog = this.#backlog;
    const [first] = backlog.spans;
    if (!first) return false;
    const slice = this.reader.slice(pace === 'many' ? backlog.size : 1, this.#table, this.receiver.wants);
    const isLine = first.bytes.length > 0;
    if (pace === 'skip one' && isLine)
      giveUp(textOf(first, backlog.offset), 0, slice, 'it crashed the worker');
    else {
      const advice = this.#slicer.run(
        () => this.#fill(slice),
        () => slice.lines > 0,
      );
      if (advice === 'hopeless' && isLine) giveUp(textOf(first, backlog.offset), 0, slice);
    }
    this.#table = slice.table;
    this.#countedBytes += slice.bytes;
    backlog.drop(slice.bytes);
    this.receiver.receive(slice);
    return backlog.size > 0;
  }

  /** This may be cut off anywhere, so it has no other effect. */
  #fill(slice: Slice): void {
    let from = this.#backlog.offset;
    for (const span of this.#backlog.spans) {
      if (slice.isFull) return;
      if (span.bytes.length > 0) this.#readLines(textOf(span, from), span.ascii, slice);
      else slice.abandonLine('', span.size, 'it is too long');
      from = 0;
    }
  }

  #readLines(text: string, ascii: boolean, slice: Slice): void {
    for (let at = 0, end; at < text.length && !slice.isFull; at = end) {
      end = endOfLine(text, at);
      try {
        this.reader.read(lineOf(text, ascii, at, end), end - at, slice);
      } catch (error) {
        // A regex can run out of stack before it spans out of time.
        if (!(error instanceof RangeError)) throw error;
        giveUp(text, at, slice);
      }
    }
  }
}

/** One character per byte, so that lengths in it are lengths in the input. */
function textOf({ bytes }: Span, from: number): string {
  return bytes.toString('latin1', from);
}

function giveUp(text: string, at: number, slice: Slice, reason = 'a regex took too long on it'): void {
  const end = endOfLine(text, at);
  slice.abandonLine(lineOf(text, false, at, end), end - at, reason);
}

/** Just past the line's newline, if it has one. */
function endOfLine(text: string, start: number): number {
  return text.indexOf('\n', start) + 1 || text.length;
}

const utf8 = new TextDecoder();

function lineOf(text: string, ascii: boolean, start: number, end: number): string {
  if (text.charCodeAt(end - 1) === NEWLINE) end--;
  if (end > start && text.charCodeAt(end - 1) === CR) end--;
  const line = text.slice(start, end);
  return ascii || !/[\x80-\xff]/.test(line) ? line : utf8.decode(Buffer.from(line, 'latin1'));
}
