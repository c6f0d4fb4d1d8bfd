import { isAscii } from 'node:buffer';
import { NEWLINE, type BatchKind } from '../lines/splitter.js';
import { Slicer } from './deadline.js';
import { abandon, type LineReader, type Reading } from './reader.js';
import type { TableState } from './table.js';

/** More would only keep more readings alive for the garbage collector to copy. */
const SLICE_LINES = 2048;
const CR = 0x0d;

interface Batch {
  /** One character per byte, so that positions in it are positions in the stream. Empty for an over-long line. */
  readonly text: string;
  readonly ascii: boolean;
  readonly bytes: number;
}

/** The lines of one run or one followed file, on their way to an extractor. */
export class LineStream {
  readonly #slicer = new Slicer();
  readonly #batches: Batch[] = [];
  /** How much of the first batch is done. */
  #offset = 0;
  #longLineBytes = 0;
  #pendingBytes = 0;
  #countedBytes = 0;
  #table: TableState;

  constructor(
    private readonly reader: LineReader,
    table: TableState,
    private readonly receive: (readings: readonly Reading[]) => void,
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
    const results = this.#slicer.run<Reading>((readings) => this.#readInto(readings));
    const readings = results === 'hopeless' ? [giveUp(first, this.#offset, this.#table)] : results;
    this.#advance(readings);
    this.receive(readings);
    return this.#batches.length > 0;
  }

  /** This may be cut off anywhere, so its only effect is to add finished readings. */
  #readInto(readings: Reading[]): void {
    let table = this.#table;
    let at = this.#offset;
    for (const batch of this.#batches) {
      while (at < batch.bytes) {
        if (readings.length === SLICE_LINES) return;
        const reading = this.#read(batch, at, table);
        readings.push(reading);
        table = reading.table;
        at += reading.bytes;
      }
      at = 0;
    }
  }

  #read(batch: Batch, at: number, table: TableState): Reading {
    if (!batch.text) return abandon('', table, batch.bytes, 'it is too long');
    const end = endOfLine(batch, at);
    try {
      return this.reader.read(lineOf(batch, at, end), table, end - at);
    } catch (error) {
      // A regex can run out of stack before it runs out of time.
      if (error instanceof RangeError) return giveUp(batch, at, table);
      throw error;
    }
  }

  #advance(readings: readonly Reading[]): void {
    const bytes = readings.reduce((sum, reading) => sum + reading.bytes, 0);
    this.#table = readings.at(-1)?.table ?? this.#table;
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

function giveUp(batch: Batch, at: number, table: TableState): Reading {
  const end = endOfLine(batch, at);
  return abandon(lineOf(batch, at, end), table, end - at, 'a regex took too long on it');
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
