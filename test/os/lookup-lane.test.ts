import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { lookupLane } from '../../src/os/lookup-lane.js';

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
