import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from '../../src/queue/budget.js';
import { LineQueue, OutputCounts } from '../../src/queue/line-queue.js';
import { QueueReader } from '../../src/queue/reader.js';
import { ByteWriter } from '../../src/wire/byte-writer.js';
import { decodeEvents } from '../../src/wire/decode-values.js';
import { LineCursor } from '../../src/wire/line-cursor.js';

const [LINE, PARTIAL, NULS] = [3, 4, 5];
const MEMORY = 4096;

function open(budget, overflow) {
  const queue = new LineQueue({ budget, overflow, partialPmid: PARTIAL, total: new OutputCounts() });
  return {
    queue,
    reader: new QueueReader(queue, { fromStart: true, nulsPmid: NULS }),
    written: '',
    records: [],
  };
}

function fetchArray(reader, marksNuls) {
  const out = new ByteWriter();
  out.setWord(out.claim(4), reader.writeRecords(out, marksNuls));
  return Buffer.from(out.written());
}

const fetch = (reader) => decodeEvents(fetchArray(reader, false));

const textOf = ({ parameters: [line, partial] }) =>
  line ? line.value.toString('latin1') + (partial ? '' : '\n') : '';

// Bytes that differ from a newline in one bit are the ones that a word-at-a-time search could mistake for it.
const awkward = fc.constantFrom('\n', '\n', 'a', '\0', '\x0b', '\x09', '\x8a', '\xff', '\r');
const chunk = fc
  .tuple(fc.string({ unit: awkward, maxLength: 12 }), fc.constantFrom(1, 1, 30, 700))
  .map(([text, times]) => text.repeat(times));
const steps = fc.array(fc.record({ which: fc.nat(3), chunk: fc.option(chunk, { freq: 4 }) }), {
  maxLength: 25,
});

test('whatever the order of writes and fetches, the cap holds, and every line arrives or is counted as missed', () => {
  fc.assert(
    fc.property(steps, (script) => {
      const budget = new Budget(MEMORY);
      const runs = ['wait', 'wait', 'drop', 'drop'].map((overflow) => open(budget, overflow));
      for (const step of script) {
        const run = runs[step.which];
        if (step.chunk === null) run.records = run.records.concat(fetch(run.reader));
        else run.queue.write(LINE, Buffer.from(step.chunk, 'latin1'));
        run.written += step.chunk ?? '';
        expect(runs.reduce((sum, { queue }) => sum + queue.ring.heldBytes, 0)).toBeLessThanOrEqual(MEMORY);
      }
      for (const run of runs) {
        run.queue.flush();
        run.reader.end();
        while (!run.reader.finished) run.records = run.records.concat(fetch(run.reader));
        checkRun(run, budget);
      }
      expect(budget.heldBytes).toBe(0);
    }),
  );
});

function checkRun({ queue, written, records }, budget) {
  const lines = written.split(/(?<=\n)/).filter(Boolean);
  const pieces = new RegExp(`[^\\n]{0,${budget.maxLineBytes}}\\n|[^\\n]{1,${budget.maxLineBytes}}`, 'g');
  const expected = lines.flatMap((line) => line.match(pieces)).map((text) => text.replaceAll('\0', '\\0'));
  const got = records.flatMap((record) =>
    'missed' in record ? Array(record.missed).fill(null) : textOf(record) || [],
  );
  expect(got.length).toBe(expected.length);
  expect(
    got.findIndex(
      (text, index) => text !== expected[index] && !(text === null && queue.ring.overflow === 'drop'),
    ),
  ).toBe(-1);
  expect([
    records.filter(({ flags }) => flags & 2).length,
    records.filter(({ flags }) => flags & 4).length,
  ]).toEqual([1, 1]);
  expect(queue.counts).toMatchObject({
    lines: lines.length,
    missed: got.filter((text) => text === null).length,
  });
}

test('readers of one queue each keep their own place, and a flood does not push out a quiet source', () => {
  const budget = new Budget(MEMORY);
  const [flood, quiet] = [open(budget, 'drop'), open(budget, 'drop')];
  quiet.queue.write(LINE, Buffer.from('early\n'));
  const late = new QueueReader(quiet.queue, { fromStart: false, nulsPmid: NULS });
  quiet.queue.write(LINE, Buffer.from('later\n'));
  flood.queue.write(LINE, Buffer.from('y\n'.repeat(10_000)));
  expect(fetch(late).map((record) => [textOf(record), record.flags])).toEqual([['later\n', 1]]);
  expect(fetch(quiet.reader).map(textOf)).toEqual(['early\n', 'later\n']);
  const [{ missed }, ...kept] = fetch(flood.reader);
  expect(kept.length).toBeGreaterThan(100);
  expect(missed + kept.length).toBe(10_000);
});

test('a reader that asks can tell a NUL from a printed \\0, while another of the same queue sees no difference', () => {
  const text = fc.string({ unit: fc.constantFrom('\0', '\\', '0', '\n', '\xff'), size: 'medium' });
  fc.assert(
    fc.property(fc.array(text), (chunks) => {
      const { queue, reader } = open(new Budget(2 ** 20), 'drop');
      const other = new QueueReader(queue, { fromStart: false, nulsPmid: NULS });
      for (const each of chunks) queue.write(LINE, Buffer.from(each, 'latin1'));
      queue.flush();
      let exact = '';
      const cursor = new LineCursor(fetchArray(reader, true), { line: LINE, partial: PARTIAL, nuls: NULS });
      while (cursor.next()) exact += cursor.text('latin1') + (cursor.partial ? '' : '\n');
      expect(exact).toBe(chunks.join(''));
      expect(fetch(other).map(textOf).join('')).toBe(exact.replaceAll('\0', '\\0'));
    }),
  );
});

test('a writer that had to wait is read on into each reply, in order, and no further than the reply holds', () => {
  const lines = Array.from({ length: 25_000 }, (_, number) => `${number}\n`);
  let written = 0;
  const pull = () => {
    queue.write(LINE, Buffer.from(lines.slice(written, (written += 1000)).join('')));
    return written < lines.length;
  };
  const budget = new Budget(MEMORY);
  const queue = new LineQueue({
    budget,
    overflow: 'wait',
    partialPmid: PARTIAL,
    total: new OutputCounts(),
    pull,
  });
  const reader = new QueueReader(queue, { fromStart: true, nulsPmid: NULS });
  expect([fetch(reader), written]).toEqual([[], 0]);
  pull();
  const got = fetch(reader).map(textOf);
  expect(got.length).toBeGreaterThanOrEqual(10_000);
  expect(written).toBeLessThanOrEqual(11_000);
  while (got.length < lines.length) {
    if (!reader.hasRecords) pull();
    got.push(...fetch(reader).map(textOf));
  }
  expect(got).toEqual(lines);
});
