import { isAscii } from 'node:buffer';
import type { BatchKind } from '../lines/splitter.js';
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
    const readings = results === 'hopeless' ? [this.#giveUp(first)] : results;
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
        const end = endOfLine(batch, at);
        const reading = batch.text
          ? this.reader.read(lineOf(batch, at, end), table, Math.min(end + 1, batch.bytes) - at)
          : abandon('', table, batch.bytes, 'it is too long');
        readings.push(reading);
        table = reading.table;
        at += reading.bytes;
      }
      at = 0;
    }
  }

  #giveUp(batch: Batch): Reading {
    const end = endOfLine(batch, this.#offset);
    const bytes = Math.min(end + 1, batch.bytes) - this.#offset;
    return abandon(lineOf(batch, this.#offset, end), this.#table, bytes, 'a regex took too long on it');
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

function endOfLine({ text, bytes }: Batch, start: number): number {
  const newline = text.indexOf('\n', start);
  return newline < 0 ? bytes : newline;
}

const utf8 = new TextDecoder();

function lineOf({ text, ascii }: Batch, start: number, end: number): string {
  const line = text.slice(start, text.charCodeAt(end - 1) === CR ? end - 1 : end);
  return ascii || !/[\x80-\xff]/.test(line) ? line : utf8.decode(Buffer.from(line, 'latin1'));
}
