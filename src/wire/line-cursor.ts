import { EVENT_FLAGS } from '../model/events.js';
import { MalformedError } from './byte-reader.js';
import { padded } from './byte-writer.js';

/** The PMIDs of the pipe agent's event parameters. */
export interface LinePmids {
  readonly line: number;
  readonly stderr: number;
  readonly partial: number;
  /** Older agents and their recordings have none. */
  readonly nuls?: number;
}

const RECORD_HEAD_BYTES = 16;
const PARAMETER_HEAD_BYTES = 8;

/** Steps through a `pipe.firehose` array in place, where `decodeEvents` would make objects for every line. */
export class LineCursor {
  readonly view: DataView;
  /** What the current record holds. `none` is a record of flags alone. */
  kind: 'stdout' | 'stderr' | 'missed' | 'none' = 'none';
  flags = 0;
  /** How many lines were lost, if `kind` is `missed`. */
  missed = 0;
  /** Where the line's bytes lie in the array, with each NUL as `\0`. */
  start = 0;
  end = 0;
  /** Whether no newline ended the line. */
  partial = false;
  /** A bit for each byte that was printed, set for a NUL. */
  #nulBits: Buffer | undefined;
  #recordAt = 0;
  #at = 0;
  #left: number;

  constructor(
    readonly array: Buffer,
    private readonly pmids: LinePmids,
  ) {
    this.view = new DataView(array.buffer, array.byteOffset, array.length);
    this.#left = this.view.getInt32(this.#skip(4));
  }

  /** When the current line was read, in milliseconds since the epoch. */
  get time(): number {
    return this.view.getUint32(this.#recordAt) * 1000 + this.view.getUint32(this.#recordAt + 4) / 1000;
  }

  /** The current line as it was printed, if that differs from what lies in the array. */
  restoreNuls(): Buffer | undefined {
    const { array, end } = this;
    const bits = this.#nulBits;
    if (!bits) return undefined;
    const line = Buffer.allocUnsafe(end - this.start);
    let length = 0;
    for (let at = this.start; at < end; length++) {
      const isNul = ((bits[length >> 3] ?? 0) >> (length & 7)) & 1;
      line[length] = isNul ? 0 : (array[at] as number);
      at += 1 + isNul;
    }
    return line.subarray(0, length);
  }

  text(encoding: 'utf8' | 'latin1'): string {
    return this.restoreNuls()?.toString(encoding) ?? this.array.toString(encoding, this.start, this.end);
  }

  /** Moves to the next record, if there is one. Throws a MalformedError. */
  next(): boolean {
    if (this.#left-- <= 0) return false;
    const at = (this.#recordAt = this.#skip(RECORD_HEAD_BYTES));
    this.flags = this.view.getInt32(at + 8);
    const count = this.view.getInt32(at + 12);
    this.partial = false;
    this.#nulBits = undefined;
    if (this.flags & EVENT_FLAGS.missed) {
      this.kind = 'missed';
      this.missed = count;
    } else {
      this.kind = 'none';
      for (let left = count; left > 0; left--) this.#readParameter();
    }
    return true;
  }

  #readParameter(): void {
    const at = this.#skip(PARAMETER_HEAD_BYTES);
    const pmid = this.view.getInt32(at);
    const length = (this.view.getInt32(at + 4) & 0xffffff) - 4;
    if (length < 1) throw new MalformedError('an event parameter has no value');
    const start = this.#skip(padded(length));
    if (pmid === this.pmids.line || pmid === this.pmids.stderr) {
      this.kind = pmid === this.pmids.line ? 'stdout' : 'stderr';
      this.start = start;
      this.end = start + length - 1; // Less the NUL.
    } else if (pmid === this.pmids.partial) this.partial = true;
    else if (pmid === this.pmids.nuls) this.#nulBits = this.array.subarray(start, start + length);
  }

  #skip(count: number): number {
    const at = this.#at;
    if (at + count > this.array.length) throw new MalformedError('an event array is cut short');
    this.#at = at + count;
    return at;
  }
}
