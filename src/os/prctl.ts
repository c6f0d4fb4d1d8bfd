import { libc } from './libc.js';

export const [PR_SET_DUMPABLE, PR_CAPBSET_DROP] = [4, 24];

export const prctl = libc<(option: number, value: number) => number>('int prctl(int, unsigned long)');
