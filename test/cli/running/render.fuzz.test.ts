import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonRenderer, PlainRenderer, TimedRenderer } from '../../../src/cli/running/render.js';
import { ByteWriter } from '../../../src/wire/byte-writer.js';
import { writeEventRecord } from '../../../src/wire/encode-values.js';
import { LineCursor } from '../../../src/wire/line-cursor.js';
import { damaged, few, shape, toleratesJunk } from '../../wire/arbitraries.js';

const PMIDS = { line: 1, stderr: 2, partial: 3, nuls: 4 };
const stamp = { sec: 1_700_000_000, nsec: 123_000_000 };
const TIME = '2023-11-14T22:13:20.123Z ';

const line = shape({
  stream: fc.constantFrom('stdout', 'stderr'),
  text: fc
    .uint8Array({ min: 10, maxLength: 200, size: 'max' })
    .map((bytes) => Buffer.from(bytes).toString('latin1').replaceAll('\n', '\0')),
  partial: fc.boolean(),
});
// Null stands for a record of flags alone.
const batches = few(fc.array(fc.option(line), { maxLength: 6 }));

function nulBits(text) {
  const bits = new Uint8Array(Math.ceil(text.length / 8));
  for (const { index } of text.matchAll(/\0/g)) bits[index >> 3] |= 1 << (index % 8);
  return bits;
}

function arrayOf(lines) {
  const out = new ByteWriter().word(lines.length);
  for (const each of lines) {
    const parameters = [];
    if (each)
      parameters.push({
        pmid: PMIDS[each.stream] ?? PMIDS.line,
        type: 'string',
        value: Buffer.from(each.text.replaceAll('\0', '\\0'), 'latin1'),
      });
    if (each?.partial) parameters.push({ pmid: PMIDS.partial, type: 'u32', value: 1 });
    if (each?.text.includes('\0'))
      parameters.push({ pmid: PMIDS.nuls, type: 'bytes', value: nulBits(each.text) });
    writeEventRecord(out, { stamp, flags: 1, parameters });
  }
  return out.written();
}

function render(renderer, arrays) {
  const streams = { stdout: '', stderr: '' };
  for (const array of arrays) {
    for (const { stream, data } of renderer.lines(new LineCursor(array, PMIDS)))
      streams[stream] += data.toString('latin1');
  }
  return streams;
}

test('each stream is rebuilt exactly, and --times only adds a time where a line starts', () => {
  fc.assert(
    fc.property(batches, (sent) => {
      const plain = { stdout: '', stderr: '' };
      for (const each of sent.flat().filter(Boolean))
        plain[each.stream] += each.text + (each.partial ? '' : '\n');
      expect(render(new PlainRenderer(), sent.map(arrayOf))).toEqual(plain);
      for (const [stream, timed] of Object.entries(render(new TimedRenderer(), sent.map(arrayOf)))) {
        const lines = timed.split('\n').filter((each, at, all) => each !== '' || at < all.length - 1);
        expect(lines.every((each) => each.lastIndexOf(TIME) === 0)).toBe(true);
        expect(timed.replaceAll(TIME, '')).toBe(plain[stream]);
      }
    }),
  );
});

test.each([PlainRenderer, TimedRenderer, JsonRenderer])(
  'junk throws nothing but a MalformedError in %o',
  (Renderer) => {
    fc.assert(
      toleratesJunk(damaged(few(fc.option(line)).map(arrayOf)), (array) => render(new Renderer(), [array])),
    );
  },
);
