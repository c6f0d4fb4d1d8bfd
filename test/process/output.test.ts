import { closeSync, writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openPipe, setNonBlocking } from '../../src/os/descriptors.js';
import { OutputReader, readGatheredOutput } from '../../src/process/output.js';
import { growPipesWithin } from '../../src/process/pipe-size.js';
import { Budget } from '../../src/queue/budget.js';

const KiB = 1024;

/** Between two immediates, the event loop looks at every descriptor. */
const pollOnce = () => setImmediate().then(() => setImmediate());

/** A pipe with a reader, on a clock that only the test moves. */
function open(memory) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'] });
  const budget = new Budget(memory);
  growPipesWithin(budget);
  const { readFd, writeFd } = openPipe();
  setNonBlocking(writeFd);
  const seen = { written: 0, read: 0, ended: false };
  const reader = new OutputReader(
    readFd,
    false,
    (bytes) => (seen.read += bytes.length),
    () => (seen.ended = true),
  );
  onTestFinished(() => {
    reader.close();
    vi.useRealTimers();
  });
  /** Returns whether the pipe took it all. */
  const write = (size) => {
    try {
      const count = writeSync(writeFd, Buffer.alloc(size));
      seen.written += count;
      return count === size;
    } catch {
      return false;
    }
  };
  /** Prints once a millisecond, until the reader lets output gather. */
  const printSteadily = async (size) => {
    do {
      vi.advanceTimersByTime(1);
      write(size);
      await pollOnce();
    } while (seen.read === seen.written);
  };
  return { budget, reader, seen, write, printSteadily, hangUp: () => closeSync(writeFd) };
}

test('a trickle is read by a fetch, or else within 40 ms, and borrows nothing', async () => {
  const { budget, seen, write, printSteadily } = open(2048 * KiB);
  await printSteadily(100);
  vi.advanceTimersByTime(10);
  expect(seen.read).toBeLessThan(seen.written);
  readGatheredOutput();
  expect(seen.read).toBe(seen.written);
  write(100);
  vi.advanceTimersByTime(40);
  expect([seen.read, budget.heldBytes]).toEqual([seen.written, 0]);
});

test("a flood's pipe grows out of the budget, and shrinks when the flood is over", async () => {
  const { budget, reader, seen, write, printSteadily } = open(2048 * KiB);
  await printSteadily(32 * KiB);
  expect(budget.heldBytes).toBe(512 * KiB);
  expect(write(256 * KiB)).toBe(true);
  vi.advanceTimersByTime(1100);
  expect([seen.read, budget.heldBytes]).toEqual([seen.written, 0]);
  reader.pause();
  expect(write(65 * KiB)).toBe(false);
});

test('all that a grown pipe holds is read at the end, even while paused, and the memory goes back', async () => {
  const { budget, reader, seen, write, printSteadily, hangUp } = open(2048 * KiB);
  await printSteadily(32 * KiB);
  reader.pause();
  while (write(32 * KiB));
  vi.advanceTimersByTime(5000);
  expect([seen.written - seen.read, budget.heldBytes]).toEqual([512 * KiB, 512 * KiB]);
  hangUp();
  reader.readRemainder();
  expect([seen.read, seen.ended, budget.heldBytes]).toEqual([seen.written, true, 0]);
});

test('no pipe grows when memory is short', async () => {
  const { budget, printSteadily } = open(256 * KiB);
  await printSteadily(4 * KiB);
  expect(budget.heldBytes).toBe(0);
});

test('a command whose writes each take a page is not held to its earlier pace', async () => {
  const { seen, write, printSteadily } = open(256 * KiB);
  await printSteadily(100);
  for (let ms = 0; ms < 500; ms++, vi.advanceTimersByTime(1)) while (write(2049));
  await pollOnce();
  expect(seen.read).toBe(seen.written);
});

test('output goes on gathering through a short pause', async () => {
  const { reader, seen, printSteadily } = open(2048 * KiB);
  await printSteadily(100);
  reader.pause();
  reader.resume();
  await pollOnce();
  expect(seen.read).toBeLessThan(seen.written);
  vi.advanceTimersByTime(40);
  expect(seen.read).toBe(seen.written);
});

test.each([
  ['on time', 0],
  ['early', 0.5],
])('output and its end are read after a pause in which the timer fired %s', async (_, earlyMs) => {
  const { reader, seen, printSteadily, hangUp } = open(2048 * KiB);
  await printSteadily(100);
  reader.pause();
  vi.advanceTimersToNextTimer();
  // Node's timers count whole milliseconds.
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() - earlyMs);
  hangUp();
  expect(seen.read).toBeLessThan(seen.written);
  reader.resume();
  clock.mockRestore();
  await pollOnce();
  expect(seen.read).toBe(seen.written);
  vi.advanceTimersByTime(40);
  expect(seen.ended).toBe(true);
});

test('a pull takes one chunk at once, and leaves the end to the loop', async () => {
  const { reader, seen, write, hangUp } = open(2048 * KiB);
  write(64 * KiB);
  expect([reader.pull(), seen.read]).toEqual([true, 64 * KiB]);
  write(10);
  hangUp();
  expect([reader.pull(), reader.pull(), seen.read, seen.ended]).toEqual([false, false, seen.written, false]);
  await pollOnce();
  expect([seen.ended, reader.pull()]).toEqual([true, false]);
});
