import { libc } from '../os/libc.js';
import { EXTRA_AT } from './format.js';

const gettimeofday = libc<(time: [number, number], zone: null) => number>(
  'int gettimeofday(_Out_ long *time, void *zone)',
);

/** The clock that the agent reads. `Date.now` is too coarse, and `performance` ignores changes to the time of day. */
export function wallMicroseconds(): number {
  const time: [number, number] = [0, 0];
  gettimeofday(time, null);
  return time[0] * 1e6 + time[1];
}

/** A total of microseconds, and at most one open interval, whose length so far the agent adds as it reads. */
export class ElapsedCell {
  private readonly total: BigInt64Array;
  private readonly extra: BigInt64Array;

  constructor(memory: ArrayBuffer, at: number) {
    this.total = new BigInt64Array(memory, at, 1);
    this.extra = new BigInt64Array(memory, at + EXTRA_AT, 1);
  }

  get(): bigint {
    return this.total[0]!;
  }

  /** The wall-clock time at which the open interval began, or 0. */
  openSince(): bigint {
    return -this.extra[0]!;
  }

  /** The two words cannot be written atomically, so nothing is done between the writes. */
  set(total: bigint, openSince = 0n): void {
    this.extra[0] = -openSince;
    this.total[0] = total;
  }
}
