import { NEWLINE, type BatchKind } from '../lines/splitter.js';
import { Backlog, type Batch } from './backlog.js';
import { Slicer } from './deadline.js';
import type { LineReader } from './reader.js';
import type { ReadingFilter, Slice } from './slice.js';
import type { TableState } from './table.js';

const CR = 0x0d;

export interface SliceReceiver {
  /** Which lines it wants `readings` of. */
  readonly wants?: ReadingFilter;
  /** The slice is lent for the call. */
  receive(slice: Slice): void;
}

/** The lines of one run or one followed file, on their way to an extractor. */
export class LineStream {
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

  /** Bytes since the stream was opened whose lines are wholly in the totals. It always ends at a line's end. */
  get countedBytes(): number {
    return this.#countedBytes;
  }

  /** The state at `countedBytes`. Save it with a file's position, for `Extractor.resume`. */
  get table(): TableState {
    return this.#table;
  }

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
  work(): boolean {
    const backlog = this.#backlog;
    const [first] = backlog.batches;
    if (!first) return false;
    const slice = this.reader.slice(backlog.size, this.#table, this.receiver.wants);
    const advice = this.#slicer.run(
      () => this.#fill(slice),
      () => slice.lines > 0,
    );
    if (advice === 'hopeless' && first.bytes.length > 0) giveUp(textOf(first, backlog.offset), 0, slice);
    this.#table = slice.table;
    this.#countedBytes += slice.bytes;
    backlog.drop(slice.bytes);
    this.receiver.receive(slice);
    return backlog.size > 0;
  }

  /** This may be cut off anywhere, so it has no other effect. */
  #fill(slice: Slice): void {
    let from = this.#backlog.offset;
    for (const batch of this.#backlog.batches) {
      if (slice.isFull) return;
      if (batch.bytes.length > 0) this.#readLines(textOf(batch, from), batch.ascii, slice);
      else slice.abandonLine('', batch.size, 'it is too long');
      from = 0;
    }
  }

  #readLines(text: string, ascii: boolean, slice: Slice): void {
    for (let at = 0, end; at < text.length && !slice.isFull; at = end) {
      end = endOfLine(text, at);
      try {
        this.reader.read(lineOf(text, ascii, at, end), end - at, slice);
      } catch (error) {
        // A regex can run out of stack before it runs out of time.
        if (!(error instanceof RangeError)) throw error;
        giveUp(text, at, slice);
      }
    }
  }
}

/** One character per byte, so that lengths in it are lengths in the stream. */
function textOf({ bytes }: Batch, from: number): string {
  return bytes.toString('latin1', from);
}

function giveUp(text: string, at: number, slice: Slice): void {
  const end = endOfLine(text, at);
  slice.abandonLine(lineOf(text, false, at, end), end - at, 'a regex took too long on it');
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
