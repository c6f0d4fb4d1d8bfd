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
