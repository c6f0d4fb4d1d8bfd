import { LITTLE_ENDIAN, type NumberType } from './format.js';

export type Amount = number | bigint;

/** One number in the file. It changes in a single store, so that a reader never sees half of a change. Integers wrap. */
export interface Cell {
  get(): Amount;
  /** An integer cell takes whole numbers only. */
  set(value: Amount): void;
  add(amount: Amount): void;
}

export const isInteger = (type: NumberType): boolean => type !== 'float' && type !== 'double';

/** With `atomic`, no addition from another thread or process is lost. */
export function cellAt(memory: ArrayBuffer, at: number, type: NumberType, atomic: boolean): Cell {
  switch (type) {
    case 'i64':
    case 'u64': {
      const value = new (type === 'i64' ? BigInt64Array : BigUint64Array)(memory, at, 1);
      return new (atomic ? AtomicWideCell : WideCell)(value);
    }
    case 'i32':
    case 'u32':
      return new (atomic ? AtomicWordCell : WordCell)(
        new (type === 'i32' ? Int32Array : Uint32Array)(memory, at, 1),
      );
    case 'float':
    case 'double':
      return new (atomic ? AtomicFloatCell : FloatCell)(
        new (type === 'float' ? Float32Array : Float64Array)(memory, at, 1),
      );
  }
}

const LOW = LITTLE_ENDIAN ? 0 : 1;
const HIGH = 1 - LOW;

/** 64-bit integers. A BigInt costs an allocation, so a change that stays within the low word is made there. */
class WideCell implements Cell {
  protected readonly words: Int32Array;

  constructor(protected readonly value: BigInt64Array | BigUint64Array) {
    this.words = new Int32Array(value.buffer, value.byteOffset, 2);
  }

  get(): bigint {
    return this.value[0]!;
  }

  set(value: Amount): void {
    if (typeof value === 'number' && value >>> 0 === value && this.words[HIGH] === 0) this.words[LOW] = value;
    else this.value[0] = BigInt(value);
  }

  add(amount: Amount): void {
    const sum = typeof amount === 'number' ? (this.words[LOW]! >>> 0) + amount : -1;
    if (sum >>> 0 === sum) this.words[LOW] = sum;
    else this.value[0]! += BigInt(amount);
  }
}

class AtomicWideCell extends WideCell {
  override set(value: Amount): void {
    this.value[0] = BigInt(value);
  }

  override add(amount: Amount): void {
    while (typeof amount === 'number') {
      const low = this.words[LOW]!;
      const sum = (low >>> 0) + amount;
      if (sum >>> 0 !== sum) break;
      if (Atomics.compareExchange(this.words, LOW, low, sum | 0) === low) return;
    }
    Atomics.add(this.value, 0, BigInt(amount));
  }
}

const lowWord = (amount: Amount): number =>
  (typeof amount === 'number' ? amount : Number(BigInt.asIntN(32, amount))) | 0;

class WordCell implements Cell {
  constructor(protected readonly value: Int32Array | Uint32Array) {}

  get(): number {
    return this.value[0]!;
  }

  set(value: Amount): void {
    this.value[0] = lowWord(value);
  }

  add(amount: Amount): void {
    this.value[0]! += lowWord(amount);
  }
}

class AtomicWordCell extends WordCell {
  override add(amount: Amount): void {
    Atomics.add(this.value, 0, lowWord(amount));
  }
}

class FloatCell implements Cell {
  constructor(protected readonly value: Float32Array | Float64Array) {}

  get(): number {
    return this.value[0]!;
  }

  set(value: Amount): void {
    this.value[0] = Number(value);
  }

  add(amount: Amount): void {
    this.value[0]! += Number(amount);
  }
}

const scratch = new BigInt64Array(1);
const scratchViews = { 4: new Float32Array(scratch.buffer), 8: new Float64Array(scratch.buffer) };

/** There is no atomic addition of floats, so this swaps in the sum's bits until nobody has got in between. */
class AtomicFloatCell extends FloatCell {
  private readonly bits = new BigInt64Array(this.value.buffer, this.value.byteOffset, 1);
  private readonly sum = scratchViews[this.value.BYTES_PER_ELEMENT as 4 | 8];

  override add(amount: Amount): void {
    let before: bigint;
    do {
      before = scratch[0] = this.bits[0]!;
      this.sum[0]! += Number(amount);
    } while (Atomics.compareExchange(this.bits, 0, before, scratch[0]) !== before);
  }
}
