import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LineSplitter, MAX_LINE_BYTES } from '../../src/lines/splitter.js';
import { compiled } from '../support/compiled.js';
import { run, start } from '../support/programs.js';
import { STALLS } from './samples.js';
import { extract, extractorFor, feed, totals } from './support.js';

const LINES = { metrics: { n: { type: 'count' } } };

/** A Node program that has the engine, and `feed(spec, batches)`. */
const program = (body, ...flags) => [
  process.execPath,
  ...flags,
  '--input-type=module',
  '-e',
  `import { Parser } from ${JSON.stringify(compiled('extract/parser'))};
  import { SeriesStore } from ${JSON.stringify(compiled('series/store'))};
  function feed(spec, batches) {
    const store = new SeriesStore({ metrics: spec.metrics, origin: 'file' });
    const parser = new Parser(spec);
    const input = parser.open();
    for (const batch of batches) {
      input.push(Buffer.from(batch), 'lines');
      for (let more = true; more; store.apply(parser.takeDelta())) more = input.work();
    }
    return store;
  }
  ${body}`,
];

test('a line at the limit is read, and one past it is a single skipped line', () => {
  const lines = [MAX_LINE_BYTES, MAX_LINE_BYTES + 1, 1, 3 * MAX_LINE_BYTES].map((bytes) => 'x'.repeat(bytes));
  const extractor = extractorFor(LINES);
  const input = feed(extractor.open(), lines.join('\n'));
  expect(totals(extractor).n).toBe(2);
  expect(extractor.counts).toEqual({ lines: 4, unmatched: 0, skipped: 2 });
  expect(input.countedBytes).toBe(lines.join('\n').length);
});

test('counted bytes stop before a long line until it ends', () => {
  const input = extractorFor(LINES).open();
  new LineSplitter(input.push).push(Buffer.from(`ab\n${'x'.repeat(2 * MAX_LINE_BYTES + 1)}`));
  while (input.work());
  expect([input.countedBytes, input.pendingBytes]).toEqual([3, 0]);
});

test('counted bytes agree with the totals after every slice', () => {
  const line = Buffer.from([0xc3, 0xa9, 0xff, 0x0d, 0x0a]);
  const extractor = extractorFor(LINES);
  const input = extractor.open();
  input.push(Buffer.concat(Array(20_000).fill(line)), 'lines');
  let slices = 0;
  for (let more = true; more; slices++) {
    more = input.work();
    expect(input.countedBytes).toBe(totals(extractor).n * line.length);
    expect(input.pendingBytes).toBe(20_000 * line.length - input.countedBytes);
  }
  expect(slices).toBeGreaterThan(1);
});

test.each(STALLS)(
  '%s gives up on each bad line, never on two in one call, and applies none of it',
  (match, bad) => {
    const extractor = extractorFor({
      metrics: { before: { type: 'count' }, slow: { type: 'count', match } },
    });
    const input = extractor.open();
    input.push(Buffer.from(`-\n${bad}\n${bad}\n-\n${bad}\n`), 'lines');
    for (let more = true; more;) {
      const { skipped } = extractor.counts;
      more = input.work();
      expect(extractor.counts.skipped - skipped).toBeLessThan(2);
    }
    expect(totals(extractor)).toEqual({ before: 2, slow: 0 });
    expect(extractor.counts).toEqual({ lines: 5, unmatched: 0, skipped: 3 });
  },
);

test.each([
  { format: 'columns', header: '(a+)+$', ...LINES },
  { format: 'logfmt', metrics: { n: { type: 'count', when: { v: '(a+)+' } } } },
])('header and when are under the deadline too', (spec) => {
  expect(extract(spec, `v=${'a'.repeat(100)}!\n`).counts.skipped).toBe(1);
});

test('a record is not given up on for time that its thread did not get', () => {
  const extractor = extractorFor({ match: '(a+)+$', ...LINES }, { cpuMs: () => 0 });
  const input = extractor.open();
  input.push(Buffer.from(`${'a'.repeat(100)}!\n`), 'lines');
  for (let slice = 0; slice < 3; slice++) expect(input.work()).toBe(true);
  expect(extractor.counts.skipped).toBe(0);
});

test('a leading .* is no reason to give up on a long line', () => {
  const text = `${'a'.repeat(MAX_LINE_BYTES)}\n${'a'.repeat(1000)}x\n`;
  expect(extract({ match: '.*x', ...LINES }, text).counts).toEqual({ lines: 2, unmatched: 1, skipped: 0 });
});

test('inputs that wait at the same time keep their own lines', () => {
  const spec = { match: '(?<k>[a-z]+)', metrics: { n: { type: 'count', by: ['k'] } } };
  const extractors = [extractorFor(spec), extractorFor(spec)];
  const inputs = extractors.map((extractor) => extractor.open());
  for (let round = 0; round < 40; round++) {
    inputs[0].push(Buffer.from('left\n'.repeat(9000)), 'lines');
    inputs[1].push(Buffer.from('right\n'.repeat(round * 500)), 'lines');
    for (const input of inputs) input.work();
  }
  for (const input of inputs) while (input.work());
  expect(extractors.map(totals)).toEqual([{ n: { left: 360_000 } }, { n: { right: 390_000 } }]);
});

test('labels that differ only in the middle are different series', () => {
  const spec = { format: 'logfmt', metrics: { n: { type: 'count', by: ['a', 'b'] } } };
  const input = 'a=404 b=x\na=414 b=x\na=404 b=x\na=404 b=\na=404\n'.repeat(3000);
  const extractor = extract(spec, input);
  expect(totals(extractor).n).toEqual({ '404::x': 6000, '414::x': 3000, '404::': 3000 });
  expect(extractor.counts.unmatched).toBe(3000);
});

test('a process that is suspended again and again skips nothing', async () => {
  const { child, done, output } = start(
    program(`console.log('ready');
      const batches = Array(400).fill('a'.repeat(700) + '\\n');
      console.log(JSON.stringify(feed({ match: '\\\\S+x', metrics: {} }, batches).counts));`),
  );
  await expect.poll(output, { interval: 1 }).toContain('ready');
  for (let round = 0; round < 30 && child.exitCode === null; round++) {
    child.kill('SIGSTOP');
    await delay(50);
    child.kill('SIGCONT');
    await delay(1);
  }
  expect(JSON.parse((await done).stdout.split('\n')[1])).toEqual({ lines: 400, unmatched: 400, skipped: 0 });
});

test('a million distinct values stay within max_series and a 32 MiB heap', async () => {
  // Each batch adds one series, which must not keep the batch alive.
  const body = `function* batches() {
      for (let at = 0; at < 1000; at++) yield 'the-value-of-series-' + at + ' ' + 'x'.repeat(200_000) + '\\n';
      for (let at = 0; at < 1000; at++) yield Array.from({ length: 1000 }, (_, line) => at + '/' + line + '\\n').join('');
    }
    const spec = { match: '^(?<k>\\\\S+)', metrics: { n: { type: 'count', by: ['k'] } } };
    const values = feed(spec, batches()).metrics[0].values();
    console.log(values.length, values.at(-1).name, values.at(-1).value);`;
  expect(await run(program(body, '--max-old-space-size=32'))).toMatchObject({
    stdout: '1001 overflow 1000000\n',
  });
});
