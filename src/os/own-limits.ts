import { libc } from './libc.js';

const RESOURCES = { memory: 2, descriptors: 7 } as const;

const getrlimit = libc<(resource: number, limits: BigUint64Array) => number>('int getrlimit(int, void *)');
const setrlimit = libc<(resource: number, limits: BigUint64Array) => number>('int setrlimit(int, void *)');

type Resource = keyof typeof RESOURCES;

export function softLimit(resource: Resource): number {
  const limits = new BigUint64Array(2);
  getrlimit(RESOURCES[resource], limits);
  return Number(limits[0]);
}

/** For this process, for good. A limit that is lower already stays. */
export function lowerLimit(resource: Resource, most: number): void {
  const limit = BigInt(Math.min(most, softLimit(resource)));
  setrlimit(RESOURCES[resource], BigUint64Array.of(limit, limit));
}
