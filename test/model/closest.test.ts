import { expect, test } from 'vitest';
import { closestName } from '../../src/model/closest.js';

test.each([
  ['disk_oi', 'disk_io'],
  ['DISK-IO', 'disk_io'],
  ['vmsta', 'vmstat'],
  ['iostta', 'iostat'],
  ['journal', undefined],
  ['', undefined],
  ['x'.repeat(100_000), undefined],
])('name %# finds its closest', (name, expected) => {
  expect(closestName(name, ['disk_io', 'iostat', 'vmstat'])).toBe(expected);
});
