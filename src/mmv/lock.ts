import { libc, systemError } from '../os/libc.js';

/** A holder needs microseconds, so one that takes this long has died. */
const ABANDONED_MS = 2000;

const neverChanged = new Int32Array(new SharedArrayBuffer(4));

export function pause(milliseconds: number): void {
  Atomics.wait(neverChanged, 0, 0, milliseconds);
}

/** Runs `work` while no other thread or process does. The word only rises, and is odd while held. */
export function withLock<Result>(word: Int32Array, work: () => Result): Result {
  const ticket = acquire(word);
  try {
    return work();
  } finally {
    Atomics.compareExchange(word, 0, ticket, ticket + 1);
  }
}

function acquire(word: Int32Array): number {
  let holder = 0;
  let since = 0;
  for (;;) {
    const seen = Atomics.load(word, 0);
    if (seen !== holder) [holder, since] = [seen, performance.now()];
    const ticket = (seen + 1) | 1;
    const isFree = seen % 2 === 0 || performance.now() - since > ABANDONED_MS;
    if (isFree && Atomics.compareExchange(word, 0, seen, ticket) === seen) return ticket;
    pause(0.1);
  }
}

const flock = libc<(fd: number, operation: number) => number>('int flock(int fd, int operation)');
const TRY_EXCLUSIVE = 6;
const UNLOCK = 8;
/**
 * Any user who can read a file can lock it, so the wait needs an end. The waiter may hold a lock word meanwhile, and
 * must give up before others take that word for abandoned.
 */
const FILE_WAIT_MS = ABANDONED_MS / 2;

/** Runs `work` while no other thread or process has the file locked. Throws if one keeps it so. */
export function withFileLock<Result>(fd: number, work: () => Result): Result {
  const deadline = performance.now() + FILE_WAIT_MS;
  while (flock(fd, TRY_EXCLUSIVE) !== 0) {
    const error = systemError('flock');
    if (error.code !== 'EAGAIN') throw error;
    if (performance.now() > deadline) throw new Error('another process keeps it locked');
    pause(0.1);
  }
  try {
    return work();
  } finally {
    flock(fd, UNLOCK);
  }
}
