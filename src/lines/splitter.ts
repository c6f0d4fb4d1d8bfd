export const NEWLINE = 0x0a;
export const MAX_LINE_BYTES = 256 * 1024;

/**
 * - `lines`: one or more whole lines, each with its newline.
 * - `piece`: part of a line that is over the limit; more of it follows.
 * - `rest`: the end of such a line, with its newline.
 * - `tail`: the end of the stream, which no newline ended.
 */
export type BatchKind = 'lines' | 'piece' | 'rest' | 'tail';

/** The bytes are lent: a receiver that keeps them past the call must copy them. */
export type BatchReceiver = (bytes: Buffer, kind: BatchKind) => void;

const NOTHING = Buffer.alloc(0);

/** Cuts a byte stream at line ends. It passes lines on in batches, so its cost is per chunk, not per line. */
export class LineSplitter {
  #held = NOTHING;
  #heldBytes = 0;
  #inLongLine = false;

  constructor(
    private readonly receive: BatchReceiver,
    private readonly maxLineBytes = MAX_LINE_BYTES,
  ) {}

  /** The size of the unfinished line that has not been passed on. */
  get heldBytes(): number {
    return this.#heldBytes;
  }

  /** Whether earlier pieces of the current line have been passed on. */
  get inLongLine(): boolean {
    return this.#inLongLine;
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      // A line that ends within this window is within the limit.
      const room = this.maxLineBytes - this.#heldBytes;
      const window = chunk.subarray(at, at + room + 1);
      const midLine = this.#heldBytes > 0 || this.#inLongLine;
      const end = 1 + (midLine ? window.indexOf(NEWLINE) : window.lastIndexOf(NEWLINE));
      if (end > 0) this.#pass(window.subarray(0, end), this.#inLongLine ? 'rest' : 'lines');
      else if (window.length > room) this.#pass(window.subarray(0, room), 'piece');
      else this.#hold(window);
      at += end || Math.min(window.length, room);
    }
  }

  /** Passes on an unterminated last line. The splitter can then take another stream. */
  end(): void {
    if (this.#heldBytes > 0) this.#pass(NOTHING, 'tail');
    this.#held = NOTHING;
  }

  #pass(bytes: Buffer, kind: BatchKind): void {
    if (this.#heldBytes > 0) {
      this.#hold(bytes);
      bytes = this.#held.subarray(0, this.#heldBytes);
      this.#heldBytes = 0;
    }
    this.receive(bytes, kind);
    this.#inLongLine = kind === 'piece';
  }

  #hold(bytes: Buffer): void {
    const needed = this.#heldBytes + bytes.length;
    if (needed > this.#held.length) {
      const larger = Buffer.allocUnsafeSlow(Math.min(2 * needed, this.maxLineBytes + 1));
      this.#held.copy(larger, 0, 0, this.#heldBytes);
      this.#held = larger;
    }
    this.#heldBytes += bytes.copy(this.#held, this.#heldBytes);
  }
}
