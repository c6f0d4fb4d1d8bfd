import { closeSync, constants, openSync, readdirSync } from 'node:fs';
import { constants as osConstants } from 'node:os';
import { lastErrno, libc, systemError } from './libc.js';

const O_CLOEXEC = 0o2000000;
const F_SETFD = 2;
const F_SETFL = 4;
const F_SETPIPE_SZ = 1031;
const FD_CLOEXEC = 1;
const OPAQUE_STRUCT_BYTES = 256;
/** What Linux lets anyone have. */
export const LARGEST_PIPE_BYTES = 2 ** 20;

const pipe2 = libc<(ends: Int32Array, flags: number) => number>('int pipe2(void *, int)');
const fcntl = libc<(fd: number, command: number, value: number) => number>('int fcntl(int, int, int)');
const read = libc<(fd: number, into: Buffer, size: number) => number>('int read(int, void *, size_t)');
const unlockpt = libc<(fd: number) => number>('int unlockpt(int)');
const ptsname = libc<(fd: number) => string | null>('const char *ptsname(int)');
const tcgetattr = libc<(fd: number, mode: Buffer) => number>('int tcgetattr(int, void *)');
const tcsetattr = libc<(fd: number, when: number, mode: Buffer) => number>('int tcsetattr(int, int, void *)');
const cfmakeraw = libc<(mode: Buffer) => void>('void cfmakeraw(void *)');

export interface Channel {
  readonly readFd: number;
  readonly writeFd: number;
}

/** A real, blocking pipe. Node's own are sockets, which `/dev/stdout` cannot reopen. */
export function openPipe(): Channel {
  const ends = new Int32Array(2);
  if (pipe2(ends, O_CLOEXEC) < 0) throw systemError('pipe2');
  const [readFd = -1, writeFd = -1] = ends;
  return { readFd, writeFd };
}

/** A pseudo-terminal that passes bytes unchanged. */
export function openRawTerminal(): Channel {
  const flags = constants.O_RDWR | constants.O_NOCTTY;
  const readFd = openSync('/dev/ptmx', flags);
  try {
    const mode = Buffer.alloc(OPAQUE_STRUCT_BYTES);
    if (unlockpt(readFd) < 0 || tcgetattr(readFd, mode) < 0) throw systemError('unlockpt');
    cfmakeraw(mode);
    if (tcsetattr(readFd, 0, mode) < 0) throw systemError('tcsetattr');
    return { readFd, writeFd: openSync(ptsname(readFd) ?? '', flags) };
  } catch (error) {
    closeSync(readFd);
    throw error;
  }
}

/** Fails if the descriptor is no pipe, or holds more than that. */
export function resizePipe(fd: number, bytes: number): boolean {
  return fcntl(fd, F_SETPIPE_SZ, bytes) >= 0;
}

export function setNonBlocking(fd: number): void {
  fcntl(fd, F_SETFL, constants.O_NONBLOCK);
}

/** Reads from a non-blocking descriptor: a byte count, 0 at the end, or undefined if nothing is there yet. */
export function readAvailable(fd: number, into: Buffer): number | undefined {
  const count = read(fd, into, into.length);
  if (count >= 0) return count;
  // A terminal reports its end as an error.
  return lastErrno() === osConstants.errno.EAGAIN ? undefined : 0;
}

/** Keeps whatever this process was started with from passing on to its children. */
export function hideInheritedDescriptors(): void {
  for (const fd of readdirSync('/proc/self/fd').map(Number)) if (fd > 2) fcntl(fd, F_SETFD, FD_CLOEXEC);
}
