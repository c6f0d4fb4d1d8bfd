import type { Slot } from './encode.js';
import { EXTRA_AT, readText, STRING_BYTES, TEXT_RING } from './format.js';
import { cellAt, type Cell } from './cells.js';

/** One string in the file. New text goes to the entry unused for longest, and only then is the agent pointed to it. */
export class TextCell {
  private readonly bytes: Buffer;
  private readonly ringAt: number;
  /** Which string entry is next. It lies in a word of the file that the agent ignores, so all writers share it. */
  private readonly turn: Int32Array;
  private readonly current: Cell;

  constructor(memory: ArrayBuffer, { at, textAt }: Slot) {
    this.bytes = Buffer.from(memory);
    this.ringAt = textAt;
    this.turn = new Int32Array(memory, at, 1);
    this.current = cellAt(memory, at + EXTRA_AT, 'i64', false);
  }

  get(): string {
    return readText(this.bytes, Number(this.current.get()), STRING_BYTES);
  }

  /** Keeps the whole characters that fit. */
  set(text: string): void {
    const entry = ((Atomics.add(this.turn, 0, 1) + 1) >>> 0) % TEXT_RING;
    const at = this.ringAt + entry * STRING_BYTES;
    const length = this.bytes.write(text, at, STRING_BYTES - 1);
    // An atomic store, so that the text is in memory before the pointer to it.
    Atomics.store(this.bytes, at + length, 0);
    this.current.set(at);
  }
}
