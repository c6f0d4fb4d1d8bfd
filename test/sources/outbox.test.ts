import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Outbox } from '../../src/sources/outbox.js';

let sent;
let outbox;
const add = (text, kind = 'lines') => outbox.add(Buffer.from(text), kind);

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  sent = [];
  outbox = new Outbox((kind, parts) => sent.push(`${kind} ${Buffer.concat(parts)}`));
});
afterEach(() => vi.useRealTimers());

test('a line after a silence goes at once, and those close behind it go together', () => {
  for (const line of ['a\n', 'b\n', 'c\n']) add(line);
  expect(sent).toEqual(['lines a\n']);
  vi.advanceTimersByTime(200);
  expect(sent).toEqual(['lines a\n', 'lines b\nc\n']);
  vi.advanceTimersByTime(200);
  add('d\n');
  expect(sent.at(-1)).toBe('lines d\n');
});

test('a flood does not wait', () => {
  for (let chunk = 0; chunk < 9; chunk++) add('y\n'.repeat(32 * 1024));
  expect(sent.map(({ length }) => length - 'lines '.length)).toEqual([64 * 1024, 512 * 1024]);
});

test('part of a line keeps its place and its kind', () => {
  add('a\n');
  add('b\n');
  add('c', 'piece');
  add('d\n', 'rest');
  expect(sent).toEqual(['lines a\n', 'lines b\n', 'piece c', 'rest d\n']);
});

test('what was cleared is never sent', () => {
  add('a\n');
  add('b\n');
  outbox.clear();
  vi.runAllTimers();
  outbox.flush();
  expect(sent).toEqual(['lines a\n']);
});
