import { bounds } from './layout.js';

const SLOTS = 4096;
const MOST_WORDS = 64;

/** The key of the last lookup: each value's length, and then its bytes. */
const key = new Int32Array(MOST_WORDS);

interface Entry<Kept> {
  readonly key: Int32Array;
  readonly kept: Kept;
}

/** Keeps something for each combination of some values of a line, which it finds by their bytes. */
export class Memo<Kept> {
  /** By a hash of the key. */
  readonly #entries: (Entry<Kept> | undefined)[];
  #slot = 0;
  #words = 0;

  constructor(private readonly pieces: readonly number[]) {
    this.#entries = new Array<undefined>(pieces.length > 0 ? SLOTS : 1).fill(undefined);
  }

  /** For the line that last fitted a layout. */
  get(view: DataView): Kept | undefined {
    if (this.pieces.length === 0) return this.#entries[0]?.kept;
    if (!this.#readKey(view)) return undefined;
    return this.#keptAt(this.#slot) ?? this.#keptAt(this.#slot ^ 1);
  }

  set(view: DataView, kept: Kept): void {
    if (!this.#readKey(view)) return;
    const slot = this.#slot;
    // The entry before moves to the neighbouring slot, or two busy keys could drive each other out for ever.
    if (this.#entries[slot]) this.#entries[slot ^ 1] = this.#entries[slot];
    this.#entries[slot] = { key: key.slice(0, this.#words), kept };
  }

  #keptAt(slot: number): Kept | undefined {
    const entry = this.#entries[slot];
    const words = this.#words;
    if (entry === undefined || entry.key.length !== words) return undefined;
    for (let word = 0; word < words; word++) if (entry.key[word] !== key[word]) return undefined;
    return entry.kept;
  }

  /** Says whether the key is short enough to keep. */
  #readKey(view: DataView): boolean {
    const { pieces } = this;
    let hash = 0;
    let words = 0;
    for (let index = 0; index < pieces.length; index++) {
      const piece = pieces[index] as number;
      const end = bounds[2 * piece + 1] as number;
      let at = bounds[2 * piece] as number;
      if (words + 2 + ((end - at) >> 2) > MOST_WORDS) return false;
      hash = (hash + (key[words++] = end - at)) | 0;
      for (; at < end; at += 4) {
        const word = view.getInt32(at, true);
        hash = mix(hash, (key[words++] = end - at < 4 ? word << (32 - 8 * (end - at)) : word));
      }
    }
    this.#slot = hash & (SLOTS - 1);
    this.#words = words;
    return true;
  }
}

export function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}
