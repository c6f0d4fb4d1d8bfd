import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lookupLane, rememberedFor } from '../../src/os/lookup-lane.js';

test('hung lookups hold no more than the width, and callers of one key share a lookup', async () => {
  const started = new Map();
  const find = lookupLane(
    2,
    (key) => new Promise((resolve, reject) => started.set(key, { resolve, reject })),
  );
  const answers = Promise.allSettled(['a', 'a', 'b', 'c', 'a', 'd'].map(find));
  await nextTurn();
  expect([...started.keys()]).toEqual(['a', 'b']);

  started.get('b').reject('down');
  await nextTurn();
  expect([...started.keys()]).toEqual(['a', 'b', 'c']);
  started.get('c').resolve(3);
  await nextTurn();
  started.get('d').resolve(4);
  started.get('a').resolve(1);
  expect((await answers).map(({ value, reason }) => value ?? reason)).toEqual([1, 1, 'down', 3, 1, 4]);
});

test('an answer is never reused', async () => {
  let calls = 0;
  const find = lookupLane(1, async () => ++calls);
  expect([await find('a'), await find('a')]).toEqual([1, 2]);
});

test('2,000 sources of one user that start one after another cost one lookup, and a later one asks again', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let lookups = 0;
  const find = rememberedFor(5000, async (name) => `${name} ${++lookups}`);
  for (let source = 0; source < 2000; source++) {
    expect(await find('web')).toBe('web 1');
    vi.advanceTimersByTime(2);
  }
  expect(await find('mail')).toBe('mail 2');
  vi.advanceTimersByTime(1000);
  expect(await find('web')).toBe('web 3');
});
