import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../src/lines/splitter.js';

function split(chunks, limit) {
  const parts = [];
  const splitter = new LineSplitter((bytes, kind) => {
    const text = bytes.toString();
    parts.push(...(kind === 'lines' ? text.split(/(?<=\n)/) : [text]).map((part) => [kind, part]));
  }, limit);
  for (const chunk of chunks) splitter.push(Buffer.from(chunk));
  splitter.end();
  return parts;
}

test('a line at the limit is whole, and one past it is cut', () => {
  expect(split(['abc\nabcd\nab'], 3)).toEqual([
    ['lines', 'abc\n'],
    ['piece', 'abc'],
    ['rest', 'd\n'],
    ['tail', 'ab'],
  ]);
});

test('however a stream is cut, the parts are the same, and add up to it', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', 'c', '\n'), maxLength: 30 }));
  fc.assert(
    fc.property(chunks, fc.integer({ min: 1, max: 12 }), (pieces, limit) => {
      const whole = pieces.join('');
      const parts = split(pieces, limit);
      expect(parts).toEqual(split([...whole], limit));
      expect(parts.map(([, text]) => text).join('')).toBe(whole);
      for (const [, text] of parts) expect(text.replace(/\n$/, '').length).toBeLessThanOrEqual(limit);
    }),
  );
});
