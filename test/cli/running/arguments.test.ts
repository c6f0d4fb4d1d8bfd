import { expect, test } from 'vitest';
import { storedText } from '../../../src/cli/running/arguments.js';

const yaml = { name: 'io', format: 'yaml', params: [{ name: 'device' }, { name: 'seconds' }] };
const classic = { name: 'vm', format: 'classic', params: [] };

test.each([
  [['sda', '5'], { device: 'sda', seconds: '5' }],
  [['5', 'device=sda'], { device: 'sda', seconds: '5' }],
  [['seconds=5'], { seconds: '5' }],
  [['device=seconds=5'], { device: 'seconds=5' }],
  [['device='], { device: '' }],
  [['status=500'], { device: 'status=500' }],
])('%j fills %j', (args, values) => {
  expect(JSON.parse(storedText(yaml, args))).toEqual(values);
});

test('no arguments are an empty string, and classic ones go by position', () => {
  expect([storedText(yaml, []), storedText(classic, []), storedText(classic, ['1', 'b'])]).toEqual([
    '',
    '',
    '1 b',
  ]);
});

test.each([
  [yaml, ['a', 'b', 'c'], '"c" is a value too many: io takes only device, seconds'],
  [{ ...yaml, params: [] }, ['a'], 'io takes no parameters'],
  [yaml, ['device=a', 'device=b'], '"device" is given twice'],
  [yaml, ['devise=a'], 'did you mean "device"?'],
  [classic, ['a', 'b c'], 'parameter 2 of vm'],
  [classic, ['', 'b'], 'parameter 1 of vm'],
])('bad arrangement %# is refused', (command, args, words) => {
  expect(() => storedText(command, args)).toThrow(words);
});
