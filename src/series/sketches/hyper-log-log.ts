import type { SavedTotal } from '../kinds/kind.js';

/** With this many registers the standard error is 0.8%. */
const INDEX_BITS = 14;
const REGISTERS = 2 ** INDEX_BITS;
const RANK_BITS = 32 - INDEX_BITS;
/** Up to this many hashes are kept whole, in no more room than the registers, so a small count is exact. */
const MOST_HASHES = 512;
const HASH_BYTES = REGISTERS / MOST_HASHES;

/** 32 well mixed bits, as a signed integer. */
export function hashText(text: string): number {
  let hash = text.length;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
    hash ^= hash >>> 13;
  }
  hash = Math.imul(hash, 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** Estimates how many different hashes it has been given. */
export class HyperLogLog {
  #hashes = new Set<number>();
  /** Once there are too many hashes: for each value of their first bits, the most zeros that followed, plus one. */
  #registers: Uint8Array | undefined;

  /** Throws if `save` could not have made this. */
  static load({ value, counts = [] }: SavedTotal): HyperLogLog {
    const sketch = new HyperLogLog();
    if (value === '' && counts.length <= MOST_HASHES) {
      for (const hash of counts) sketch.add(hash | 0);
      return sketch;
    }
    const isSized = counts.length === 0 && value.length === 4 * Math.ceil(REGISTERS / 3);
    const registers = new Uint8Array(Buffer.from(isSized ? value : '', 'base64'));
    if (registers.length !== REGISTERS || registers.some((rank) => rank > RANK_BITS + 1))
      throw new Error('has a bad sketch');
    sketch.#registers = registers;
    return sketch;
  }

  get bytes(): number {
    return this.#registers ? REGISTERS : this.#hashes.size * HASH_BYTES;
  }

  add(hash: number): void {
    const registers = this.#registers;
    if (!registers) return void (this.#hashes.add(hash).size > MOST_HASHES && this.#useRegisters());
    const index = hash >>> RANK_BITS;
    const rank = Math.min(Math.clz32(hash << INDEX_BITS), RANK_BITS) + 1;
    if (rank > (registers[index] as number)) registers[index] = rank;
  }

  absorb(others: readonly HyperLogLog[]): void {
    for (const other of others) this.#absorb(other);
  }

  #absorb(other: HyperLogLog): void {
    for (const hash of other.#hashes) this.add(hash);
    const theirs = other.#registers;
    if (!theirs) return;
    keepGreater(
      new Int32Array((this.#registers ?? this.#useRegisters()).buffer),
      new Int32Array(theirs.buffer),
    );
  }

  save(): SavedTotal {
    if (this.#registers) return { value: Buffer.from(this.#registers).toString('base64') };
    return { value: '', counts: Array.from(this.#hashes, (hash) => hash >>> 0) };
  }

  /** Ertl's estimator, which needs no table of corrections for small counts. */
  estimate(): number {
    const registers = this.#registers;
    if (!registers) return this.#hashes.size;
    const withRank = new Int32Array(RANK_BITS + 2);
    for (let at = 0; at < REGISTERS; at++) (withRank[registers[at] as number] as number)++;
    let sum = REGISTERS * weightOfEmpty((withRank[0] as number) / REGISTERS);
    for (let rank = 1; rank < withRank.length; rank++) sum += (withRank[rank] as number) / 2 ** rank;
    return Math.round(REGISTERS ** 2 / (2 * Math.LN2) / sum);
  }

  #useRegisters(): Uint8Array {
    this.#registers = new Uint8Array(REGISTERS);
    for (const hash of this.#hashes) this.add(hash);
    this.#hashes.clear();
    return this.#registers;
  }
}

/** Byte by byte, but four at a time, as a fetch joins all of a window's panes. No byte has its top bit set. */
function keepGreater(own: Int32Array, theirs: Int32Array): void {
  for (let at = 0; at < own.length; at++) {
    const a = own[at] as number;
    const b = theirs[at] as number;
    const tops = ((a | 0x80808080) - b) & 0x80808080;
    const fromOwn = tops - (tops >>> 7);
    own[at] = (a & fromOwn) | (b & ~fromOwn);
  }
}

/** `share` is that of the registers that are still zero. */
function weightOfEmpty(share: number): number {
  if (share === 1) return Infinity;
  let sum = share;
  for (let power = share ** 2, factor = 1; power > 0; power **= 2, factor *= 2) sum += power * factor;
  return sum;
}
