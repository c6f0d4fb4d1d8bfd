import { libc } from './libc.js';

const CLOCK_THREAD_CPUTIME_ID = 3;

const getTime = libc<(clock: number, time: BigInt64Array) => number>('int clock_gettime(int, void *)');
const time = new BigInt64Array(2);

/** The processor time of this thread alone, without V8's compiler and garbage collector beside it. */
export function threadCpuMs(): number {
  getTime(CLOCK_THREAD_CPUTIME_ID, time);
  return Number(time[0]) * 1e3 + Number(time[1]) / 1e6;
}
