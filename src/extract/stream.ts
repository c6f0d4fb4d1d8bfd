import { isAscii } from 'node:buffer';
import { NEWLINE, type BatchKind } from '../lines/splitter.js';
import { Slicer } from './deadline.js';
import type { LineReader } from './reader.js';
import type { Slice } from './slice.js';
import type { TableState } from './table.js';

const CR = 0x0d;

interface Batch {
  /** One character per byte, so that positions in it are positions in the stream. Empty for an over-long line. */
  readonly text: string;
  readonly ascii: boolean;
  readonly bytes: number;
}

interface SliceReceiver {
  /** Whether it asks for `readings`. */
  readonly detailed: boolean;
  receive(slice: Slice): void;
}

/** The lines of one run or one followed file, on their way to an extractor. */
export class LineStream {
  readonly #slicer = new Slicer();
  readonly #batches: Batch[] = [];
  /** How much of the first batch is done. */
  #offset = 0;
  /** How many lines to make room for in a slice. It grows to suit the stream. */
  #room = 512;
  #longLineBytes = 0;
  #pendingBytes = 0;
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
    return this.#pendingBytes;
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
    if (kind === 'piece') {
      this.#longLineBytes += bytes.length;
      return;
    }
    const text = this.#longLineBytes > 0 ? '' : bytes.toString('latin1');
    const batch = { text, ascii: isAscii(bytes), bytes: this.#longLineBytes + bytes.length };
    this.#longLineBytes = 0;
    this.#batches.push(batch);
    this.#pendingBytes += batch.bytes;
  };

  /** Counts lines for about 20 ms at most, and says whether any are left. Let the loop turn between calls. */
  work(): boolean {
    const [first] = this.#batches;
    if (!first) return false;
    const slice = this.reader.slice(
      Math.min(this.#room, this.#pendingBytes),
      this.#table,
      this.receiver.detailed,
    );
    const advice = this.#slicer.run(
      () => this.#fill(slice),
      () => slice.lines > 0,
    );
    if (advice === 'hopeless') giveUp(first, this.#offset, slice);
    if (slice.isFull) this.#room = Math.max(this.#room, 2 * slice.lines);
    this.#advance(slice);
    this.receiver.receive(slice);
    return this.#batches.length > 0;
  }

  /** This may be cut off anywhere, so it has no other effect. */
  #fill(slice: Slice): void {
    let at = this.#offset;
    for (const batch of this.#batches) {
      if (slice.isFull) return;
      if (batch.text) this.#readBatch(batch, at, slice);
      else slice.abandonLine('', batch.bytes, 'it is too long');
      at = 0;
    }
  }

  #readBatch(batch: Batch, at: number, slice: Slice): void {
    while (at < batch.bytes && !slice.isFull) {
      const end = endOfLine(batch, at);
      try {
        this.reader.read(lineOf(batch, at, end), end - at, slice);
      } catch (error) {
        // A regex can run out of stack before it runs out of time.
        if (!(error instanceof RangeError)) throw error;
        giveUp(batch, at, slice);
      }
      at = end;
    }
  }

  #advance({ bytes, table }: Slice): void {
    this.#table = table;
    this.#countedBytes += bytes;
    this.#pendingBytes -= bytes;
    this.#offset += bytes;
    let done = 0;
    for (const batch of this.#batches) {
      if (this.#offset < batch.bytes) break;
      this.#offset -= batch.bytes;
      done++;
    }
    this.#batches.splice(0, done);
  }
}

function giveUp(batch: Batch, at: number, slice: Slice): void {
  const end = endOfLine(batch, at);
  slice.abandonLine(lineOf(batch, at, end), end - at, 'a regex took too long on it');
}

/** Just past the line's newline, if it has one. */
function endOfLine({ text, bytes }: Batch, start: number): number {
  return text.indexOf('\n', start) + 1 || bytes;
}

const utf8 = new TextDecoder();

function lineOf({ text, ascii }: Batch, start: number, end: number): string {
  if (text.charCodeAt(end - 1) === NEWLINE) end--;
  if (end > start && text.charCodeAt(end - 1) === CR) end--;
  const line = text.slice(start, end);
  return ascii || !/[\x80-\xff]/.test(line) ? line : utf8.decode(Buffer.from(line, 'latin1'));
}
