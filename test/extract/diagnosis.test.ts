import { expect, onTestFinished, test, vi } from 'vitest';
import { Diagnosis } from '../../src/extract/diagnosis.js';
import { Parser } from '../../src/extract/parser.js';
import { Slice } from '../../src/extract/slice.js';
import { count, diagnose, extractorFor, feed, sum } from './support.js';

test('says for each metric how many rows fed it, and why the rest did not', () => {
  const metrics = { all: count(), users: count({ by: ['user'], if: '$ms < 9' }), ms: sum('ms') };
  const spec = { format: 'logfmt', fields: { first: '$user[0]' }, metrics };
  const findings = diagnose(spec, 'user=a ms=1\nms=2\nms=3\nuser=b ms=1,5\nprose\nprose\n');
  expect(JSON.parse(JSON.stringify(findings))).toEqual(findings);
  expect(findings).toMatchObject({
    records: 6,
    recordsSinceFed: 2,
    metrics: [
      { name: 'all', fed: 4, missed: [] },
      {
        name: 'users',
        fed: 1,
        missed: [
          { reason: 'the row has no field "user"', count: 2, line: 2 },
          { reason: 'if wants $ms < 9', count: 1, line: 4 },
        ],
      },
      {
        name: 'ms',
        fed: 3,
        skipped: { count: 1, line: 4, text: '1,5', hint: expect.stringContaining(`$ms.replaceAll(',', '')`) },
      },
    ],
    unread: [{ reason: 'it has no key=value', count: 2, line: 5 }],
    errors: [{ where: 'fields.first', count: 2, line: 2, message: expect.stringContaining('undefined') }],
  });
});

test('stays small, and has recent samples once a source has gone idle', () => {
  const spec = { match: '^ok', metrics: { n: count() } };
  const diagnosis = new Diagnosis(spec);
  const input = extractorFor(spec, { inspect: diagnosis }).open();
  feed(input, `${`${'x'.repeat(100_000)}\n`.repeat(5)}ok\n`);
  for (let round = 0; round < 4; round++) feed(input, 'changed\n'.repeat(1000));
  const findings = diagnosis.findings();
  expect([findings.recordsSinceFed, findings.samples.at(-1).text]).toEqual([4000, 'changed']);
  expect(JSON.stringify(findings).length).toBeLessThan(2000);
});

test('shows the first rows of rules that have no metrics', () => {
  const diagnosis = new Diagnosis({ metrics: {} });
  const input = new Parser(
    { format: 'json', fields: { twice: '$a.b * 2' }, metrics: {} },
    { inspect: diagnosis },
  ).open();
  feed(input, '{"a":{"b":1},"l":["x"]}\n'.repeat(9));
  const { rows } = diagnosis.findings();
  expect([rows.length, Object.fromEntries(rows[0].fields)]).toEqual([
    3,
    { 'a.b': '1', '/l/0': 'x', twice: '2' },
  ]);
});

test('shows the row of a record that the deadline cut off, once', () => {
  const inspect = new Diagnosis({ metrics: {} });
  const endRecord = vi.spyOn(Slice.prototype, 'endRecord').mockImplementationOnce(() => {
    for (;;);
  });
  onTestFinished(() => endRecord.mockRestore());
  feed(new Parser({ format: 'json', metrics: {} }, { inspect }).open(), '{"a":1}\n'.repeat(9));
  expect(inspect.findings().rows.map(({ line }) => line)).toEqual([1, 2, 3]);
});

test("a row of each shows its own fields, and not the other elements'", () => {
  const disks = Array.from({ length: 300 }, (_, at) => ({ name: `d${at}` }));
  const inspect = new Diagnosis({ metrics: {} });
  const spec = { format: 'json', each: '$disks', fields: { loud: '$name.toUpperCase()' }, metrics: {} };
  feed(new Parser(spec, { inspect }).open(), JSON.stringify({ host: 'h', disks }));
  expect(inspect.findings().rows[1].fields).toEqual([
    ['name', 'd1'],
    ['key', '1'],
    ['host', 'h'],
    ['loud', 'D1'],
  ]);
});
