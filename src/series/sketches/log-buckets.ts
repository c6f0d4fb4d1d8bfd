import type { SavedTotal } from '../kinds/kind.js';

/** Each bucket is wider than the last by a fixed ratio, so its middle is within this share of all that it holds. */
const ERROR = 0.009;
const RATIO = (1 + ERROR) / (1 - ERROR);
const PER_LOG = 1 / Math.log(RATIO);
/** Keys rise with values: negative ones lie below `ZERO_KEY`, and 1 lies this far above it. */
const REACH = Math.ceil(-Math.log(Number.MIN_VALUE) * PER_LOG) + 1;
const ZERO_KEY = 2 * REACH;
/** Enough for 16 powers of ten without a gap. Past it, the lowest buckets are joined. */
const MOST_BUCKETS = 2048;
const BUCKET_BYTES = 16;

/** All zero between calls. Only the few pages that are used take memory. */
let countByKey: Float64Array | undefined;

function keyOf(value: number): number {
  if (value === 0) return ZERO_KEY;
  const distance = REACH + Math.ceil(Math.log(Math.abs(value)) * PER_LOG);
  return (value > 0 ? ZERO_KEY + distance : ZERO_KEY - distance) | 0;
}

function middleOf(key: number): number {
  const distance = key - ZERO_KEY;
  return Math.sign(distance) * Math.exp((Math.abs(distance) - REACH) / PER_LOG + Math.log(1 - ERROR));
}

/** A sketch for quantiles with a bounded relative error, after Masson, Rim and Lee's DDSketch. */
export class LogBuckets {
  /** Of the buckets that hold anything, rising. */
  #keys: number[] = [];
  #counts: number[] = [];
  #least = Infinity;
  #greatest = -Infinity;

  /** Throws if `save` could not have made this. */
  static load({ value, counts: pairs = [] }: SavedTotal): LogBuckets {
    const sketch = new LogBuckets();
    const [least = NaN, greatest = NaN] = value.split(' ', 2).map(Number);
    const isRange = Number.isFinite(least) && Number.isFinite(greatest) && least <= greatest;
    if (!isRange || pairs.length === 0 || pairs.length > 2 * MOST_BUCKETS)
      throw new Error('has a bad sketch');
    for (let at = 0, key = 0; at < pairs.length; at += 2) {
      const [step = 0, count = 0] = [pairs[at], pairs[at + 1]];
      key += step;
      if (!isPositive(step) || !isPositive(count) || key > 2 * ZERO_KEY) throw new Error('has a bad sketch');
      sketch.#keys.push(key);
      sketch.#counts.push(count);
    }
    sketch.#least = least;
    sketch.#greatest = greatest;
    return sketch;
  }

  get bytes(): number {
    return this.#keys.length * BUCKET_BYTES;
  }

  add(value: number): void {
    const keys = this.#keys;
    const key = keyOf(value);
    if (value < this.#least) this.#least = value;
    if (value > this.#greatest) this.#greatest = value;
    let at = 0;
    for (let end = keys.length; at < end;) {
      const middle = (at + end) >> 1;
      if ((keys[middle] as number) < key) at = middle + 1;
      else end = middle;
    }
    if (keys[at] === key) return void (this.#counts[at] = (this.#counts[at] as number) + 1);
    keys.splice(at, 0, key);
    this.#counts.splice(at, 0, 1);
    this.#trim();
  }

  absorb(others: readonly LogBuckets[]): void {
    const sums = (countByKey ??= new Float64Array(2 * ZERO_KEY + 1));
    const found: number[] = [];
    for (const sketch of [this, ...others]) {
      const [keys, counts] = [sketch.#keys, sketch.#counts];
      for (let at = 0; at < keys.length; at++) {
        const key = keys[at] as number;
        if (sums[key] === 0) found.push(key);
        sums[key] = (sums[key] as number) + (counts[at] as number);
      }
      this.#least = Math.min(this.#least, sketch.#least);
      this.#greatest = Math.max(this.#greatest, sketch.#greatest);
    }
    this.#keys = [...new Int32Array(found).sort()];
    this.#counts = this.#keys.map((key) => sums[key] as number);
    for (const key of found) sums[key] = 0;
    this.#trim();
  }

  /** Each bucket is its key's step from the one before, and its count. */
  save(): SavedTotal {
    const keys = this.#keys;
    const counts = keys.flatMap((key, at) => [key - (keys[at - 1] ?? 0), this.#counts[at] as number]);
    return { value: `${this.#least} ${this.#greatest}`, counts };
  }

  /** For each share, the least value that so many are at or below. None for an empty sketch. */
  quantiles(shares: readonly number[]): number[] {
    const all = this.#counts.reduce((sum, count) => sum + count, 0);
    if (all === 0) return [];
    return shares.map((share) => {
      // 0.07 * 100 is a hair above 7.
      const rank = Math.ceil(share * all * (1 - 2 * Number.EPSILON));
      if (rank <= 1) return this.#least;
      if (rank >= all) return this.#greatest;
      let below = 0;
      const key = this.#keys[this.#counts.findIndex((count) => (below += count) >= rank)] as number;
      // More digits would be noise.
      return Math.min(Math.max(Number(middleOf(key).toPrecision(4)), this.#least), this.#greatest);
    });
  }

  #trim(): void {
    const excess = this.#keys.length - MOST_BUCKETS;
    if (excess <= 0) return;
    this.#keys.splice(0, excess);
    const joined = this.#counts.splice(0, excess).reduce((sum, count) => sum + count);
    this.#counts[0] = (this.#counts[0] as number) + joined;
  }
}

function isPositive(number: number): boolean {
  return Number.isSafeInteger(number) && number > 0;
}
