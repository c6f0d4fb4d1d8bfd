import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_HELD_LINES, Reorderer } from '../../../src/cli/importing/reorder.js';
import { LOOK_AHEAD } from '../../../src/cli/importing/screen.js';

const DAY = 86_400_000;

function reorder(times, windowMs) {
  const released = [];
  const reorderer = new Reorderer(windowMs, (timed) => released.push(timed));
  times.forEach((time, line) => reorderer.add(time, line));
  const heldAtEnd = times.length - released.length;
  reorderer.end();
  return { released, heldAtEnd };
}

const isSorted = (released) => released.every(({ time }, at) => at === 0 || released[at - 1].time <= time);

test('lines within the window come out in a stable order, at their own times', () => {
  const steps = fc.array(fc.tuple(fc.oneof(fc.nat(50), fc.constant(3 * DAY)), fc.nat(100)));
  fc.assert(
    fc.property(steps, (steps) => {
      let clock = 1000;
      const times = steps.map(([advance, delay]) => (clock += advance) - delay);
      const expected = times.map((time, line) => ({ time, misplaced: false, line }));
      expect(reorder(times, 100).released).toEqual(expected.sort((a, b) => a.time - b.time));
    }),
  );
});

test('whatever the times, each line comes out once, in order, and at its own time unless it is misplaced', () => {
  const pattern = fc.array(fc.oneof(fc.nat(300), fc.nat(5 * DAY)), { minLength: 1 });
  fc.assert(
    fc.property(pattern, fc.constantFrom(20, 20, 20, 9000), fc.nat(9), (pattern, length, drift) => {
      const times = Array.from({ length }, (_, line) => pattern[line % pattern.length] + line * drift);
      const { released } = reorder(times, 100);
      expect([released.length, new Set(released.map(({ line }) => line)).size]).toEqual([length, length]);
      expect(isSorted(released)).toBe(true);
      expect(
        released.find(({ time, misplaced, line }) => !misplaced && time !== times[line]),
      ).toBeUndefined();
    }),
  );
});

test('a few wrong times, by any amount and in either direction, move no other line', () => {
  const amount = fc.constantFrom(101, 150, 5000, DAY - 1, DAY + 1, 9000 * DAY);
  const fault = fc.tuple(
    fc.oneof(fc.nat(400), fc.nat(9000)),
    fc.integer({ min: 1, max: 5 }),
    amount,
    fc.constantFrom(1, -1),
  );
  fc.assert(
    fc.property(fc.array(fault, { maxLength: 3 }), (faults) => {
      const right = Array.from(
        { length: 1000 + Math.max(0, ...faults.map(([first]) => first)) },
        (_, line) => 10_000 * DAY + line,
      );
      const times = [...right];
      for (const [first, length, amount, sign] of faults) {
        // With no line before them, two opening lines that are slightly behind outvote one that is right.
        const from = sign < 0 && first < 20 && amount < 2 * DAY ? first + 20 : first;
        for (let line = from; line < from + length; line++) times[line] = right[line] + sign * amount;
      }
      const moved = reorder(times, 100).released.filter(({ time, line }) => time !== times[line]);
      expect(moved.filter(({ line }) => times[line] === right[line])).toEqual([]);
    }),
  );
});

test('once a log is under way, lines that step forward a little wait for no vote', () => {
  const times = Array.from({ length: 3 * LOOK_AHEAD }, (_, line) => 10 * line);
  expect(reorder(times, 100).heldAtEnd).toBeLessThan(LOOK_AHEAD / 10);
});

test('past the limit on held lines, the oldest go on and a straggler is misplaced', () => {
  const times = Array.from({ length: 2 * MAX_HELD_LINES }, (_, line) => line);
  const { released, heldAtEnd } = reorder([...times, 5], DAY);
  expect(heldAtEnd).toBeLessThanOrEqual(1.25 * MAX_HELD_LINES + 2 * LOOK_AHEAD);
  expect(released.filter(({ misplaced }) => misplaced).map(({ line }) => line)).toEqual([times.length]);
  expect(isSorted(released)).toBe(true);
});
