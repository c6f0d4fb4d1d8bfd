import koffi from 'koffi';
import { libc, systemError } from '../os/libc.js';

const READ_WRITE = 3;
const SHARED = 0x1;
const FIXED_PRIVATE_ANONYMOUS = 0x32;
const FAILED = BigInt.asUintN(koffi.sizeof('void *') * 8, -1n);

const mmap = libc<
  (at: bigint | null, size: number, access: number, flags: number, fd: number, offset: number) => bigint
>('void *mmap(void *at, size_t size, int access, int flags, int fd, long offset)');

const munmap = libc<(at: bigint, size: number) => number>('int munmap(void *at, size_t size)');

/** Gives back the addresses of blank memory once no handle can reach it. */
const released = new FinalizationRegistry<[bigint, number]>((range) => munmap(...range));

export interface Mapping {
  readonly memory: ArrayBuffer;
  /** Lets go of the file. Touching unmapped memory would kill the process, so blank memory takes its place. */
  release(): void;
}

export function mapFile(fd: number, size: number): Mapping {
  const map = (at: bigint | null, flags: number, source: number): bigint => {
    const address = mmap(at, size, READ_WRITE, flags, source, 0);
    if (address === FAILED) throw systemError('mmap');
    return address;
  };
  const address = map(null, SHARED, fd);
  const memory = koffi.view(address, size);
  return {
    memory,
    release: () => released.register(memory, [map(address, FIXED_PRIVATE_ANONYMOUS, -1), size]),
  };
}
