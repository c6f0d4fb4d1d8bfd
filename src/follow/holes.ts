import { LineSplitter, NEWLINE, type BatchReceiver } from '../lines/splitter.js';

/** Fewer NULs in a row than this are text. */
const HOLE_BYTES = 128;
const NULS = Buffer.alloc(4096);
const HOLE = NULS.subarray(0, HOLE_BYTES);

/**
 * Cuts a file's bytes into lines, and leaves out its holes: the NULs before a writer's old offset after a truncation,
 * or those of a file that was made longer. A hole ends the line before it.
 */
export class HoleSkipper {
  readonly #splitter: LineSplitter;
  /** NULs that have come last, and may be the start of a hole. */
  #nuls = 0;
  #passed = 0;
  /** Each hole's size, and how many bytes had been passed on before it. */
  readonly #holes: { readonly after: number; readonly size: number }[] = [];
  #base: number;

  constructor(receive: BatchReceiver, offset: number) {
    this.#splitter = new LineSplitter(receive);
    this.#base = offset;
  }

  get isInHole(): boolean {
    return this.#nuls >= HOLE_BYTES;
  }

  push(bytes: Buffer): void {
    for (let at = 0; at < bytes.length;) {
      const start = endOfNuls(bytes, at);
      this.#nuls += start - at;
      if (start === bytes.length) return;
      this.#settleNuls();
      at = endOfText(bytes, start);
      this.#pass(bytes.subarray(start, at));
    }
  }

  /** Takes NULs that need not be read. */
  skip(size: number): void {
    this.#nuls += size;
  }

  /** Passes on an unterminated last line. */
  end(): void {
    this.#splitter.end();
  }

  /** The place in the file after so many of the bytes that were passed on. The count must never fall. */
  offsetAfter(bytes: number): number {
    const behind = this.#holes.findLastIndex(({ after }) => after <= bytes) + 1;
    for (const { size } of this.#holes.splice(0, behind)) this.#base += size;
    return this.#base + bytes;
  }

  #settleNuls(): void {
    const [nuls, isHole] = [this.#nuls, this.isInHole || this.#passed === 0];
    this.#nuls = 0;
    if (nuls === 0) return;
    if (!isHole) return this.#pass(NULS.subarray(0, nuls));
    const isMidLine = this.#splitter.heldBytes > 0 || this.#splitter.inLongLine;
    if (isMidLine) this.#pass(Buffer.of(NEWLINE));
    this.#holes.push({ after: this.#passed, size: nuls - Number(isMidLine) });
  }

  #pass(bytes: Buffer): void {
    this.#passed += bytes.length;
    this.#splitter.push(bytes);
  }
}

function endOfNuls(bytes: Buffer, at: number): number {
  const isBlank = (end: number): boolean =>
    end <= bytes.length && bytes.compare(NULS, 0, NULS.length, at, end) === 0;
  while (bytes[at] === 0 && isBlank(at + NULS.length)) at += NULS.length;
  while (bytes[at] === 0) at++;
  return at;
}

/** Before the next hole, or before any NULs at the end. */
function endOfText(bytes: Buffer, at: number): number {
  const nul = bytes.indexOf(0, at);
  const hole = nul < 0 ? -1 : bytes.indexOf(HOLE, nul);
  return hole >= 0 ? hole : bytes.findLastIndex((byte) => byte !== 0) + 1;
}
