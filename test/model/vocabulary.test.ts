import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../src/model/duration.js';
import { PM_ERR } from '../../src/model/errors.js';
import { printable } from '../../src/model/text.js';
import { parseUnits } from '../../src/model/units.js';
import { run } from '../support/programs.js';

test('every error code is the one that pmerr lists', async () => {
  const listed = [...(await run(['pmerr', '-l'])).stdout.matchAll(/(-\d+) +PM_ERR_(\w+)/g)];
  expect(Object.fromEntries(listed.map(([, code, name]) => [name, Number(code)]))).toMatchObject(PM_ERR);
});

test.each([
  ['none', 0],
  ['count', 0x00100000],
  ['Kbyte/sec', 0x1f013000],
  ['kbytes / second', 0x1f013000],
  ['millisec', 0x01002000],
])('units %s', (text, word) => {
  expect(parseUnits(text)).toBe(word);
});

test.each(['', 'bit', 'sec/msec', 'byte/sec/count'])('units "%s" are refused', (text) => {
  expect(() => parseUnits(text)).toThrow('unknown unit');
});

test('durations', () => {
  expect(['500ms', '2', '1.5m', '24d'].map((text) => formatDuration(parseDuration(text)))).toEqual([
    '500ms',
    '2s',
    '90s',
    '24d',
  ]);
  for (const text of ['0', '-1s', '25d', '1w', '']) expect(() => parseDuration(text)).toThrow(RangeError);
});

test('control characters are shown as escapes', () => {
  expect(printable('é\x1b[2J\n\x9b\u202e')).toBe('é\\x1b[2J\\x0a\\x9b\\u202e');
});
