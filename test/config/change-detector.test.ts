import { appendFileSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ChangeDetector } from '../../src/config/change-detector.js';
import { rootsFor, scanFiles } from '../../src/config/scan.js';
import { folderWith, put } from './support.js';

/** A folder of files, the first of which can also be written through `outside`, where inotify does not look. */
async function watchFiles(count) {
  const root = folderWith(
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`conf/f${index}`, ''])),
  );
  const [folder, outside] = [join(root, 'conf'), join(root, 'outside')];
  linkSync(join(folder, 'f0'), outside);
  const { footprint } = await scanFiles({ roots: rootsFor(folder), writable: 'warning' });
  const detector = new ChangeDetector(footprint);
  onTestFinished(() => detector.close());
  expect(detector.poll()).toBe(false);
  return { folder, outside, detector, footprint };
}

test('among many files, a quiet poll looks at none of them, yet sees a new one', async () => {
  const { folder, detector, footprint } = await watchFiles(9);
  const fullLook = vi.spyOn(footprint, 'hasChanged');
  expect(detector.poll()).toBe(false);
  // Past the clock's granularity, so that the folder's time differs.
  await delay(20);
  put(folder, 'new', '');
  expect(detector.poll()).toBe(true);
  expect(fullLook).not.toHaveBeenCalled();
});

test('among many files, an edit in place is seen well before the next full look', async () => {
  const { folder, detector } = await watchFiles(9);
  appendFileSync(join(folder, 'f8'), '#');
  let polls = 0;
  await expect.poll(() => ++polls && detector.poll(), { interval: 100 }).toBe(true);
  expect(polls).toBeLessThan(20);
});

test.each([
  [8, 1],
  [9, 20],
])('among %i files, a write that inotify misses is seen by poll %i', async (count, polls) => {
  const { outside, detector } = await watchFiles(count);
  appendFileSync(outside, '#');
  expect(Array.from({ length: polls }, () => detector.poll()).at(-1)).toBe(true);
});
