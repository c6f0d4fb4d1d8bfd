// Text is made in parts of a span, and the shortcut rests where lines are odd. These logs cross many such edges.
import { describe, expect, test } from 'vitest';
import { SPAN_BYTES } from '../../src/extract/records/backlog.js';
import { count, extract, sum, totals } from './support.js';

const RECORDS = 30_000;
const numbers = Array.from({ length: RECORDS }, (_, i) => i);
const sumOf = (some) => some.reduce((total, i) => total + i, 0);
const padding = (i) => 'x'.repeat(i % 997 === 0 ? 40_000 : i % 23);

function totalsOf(spec, log) {
  expect(log.length).toBeGreaterThan(4 * SPAN_BYTES);
  return totals(extract(spec, log));
}

describe.each([
  ['no odd line', () => false],
  ['a few odd lines', (i) => i % 501 === 0],
  ['long stretches of odd lines', (i) => i % 7000 > 4000 && i % 2 === 0],
])('a long log with %s', (_, isOdd) => {
  const usual = numbers.filter((i) => !isOdd(i));

  test.each(['\n', '\r\n'])(
    'gives exact totals by a template and a computed label, lines ending in %j',
    (end) => {
      const spec = {
        template: '$path $bytes "$agent"',
        fields: { top: "$path.split('/')[1]" },
        metrics: { requests: count({ by: ['top'] }), bytes: sum('bytes') },
      };
      const log = numbers.map((i) => (isOdd(i) ? 'shapeless' : `/d${i % 2}/${i} ${i} "${padding(i)}"`) + end);
      const even = usual.filter((i) => i % 2 === 0).length;
      expect(totalsOf(spec, log.join(''))).toEqual({
        requests: { d0: even, d1: usual.length - even },
        bytes: sumOf(usual),
      });
    },
  );

  test('gives exact totals for CSV whose odd rows span lines', () => {
    const spec = { format: 'csv', metrics: { rows: count(), bytes: sum('bytes') } };
    const log = numbers.map((i) => `"${padding(i)}${isOdd(i) ? '\n7,7\n' : ''}",${i}\n`);
    expect(totalsOf(spec, `note,bytes\n${log.join('')}`)).toEqual({ rows: RECORDS, bytes: sumOf(numbers) });
  });
});
