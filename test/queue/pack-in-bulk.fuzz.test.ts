import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packInBulk } from '../../src/queue/pack-in-bulk.js';
import { packOneByOne } from '../../src/queue/pack-lines.js';
import { Page } from '../../src/queue/page.js';

const PAGE_BYTES = 16 * 1024;
const line = fc
  .tuple(
    fc.string({ unit: fc.constantFrom('a', '\0', '\x0b', '\x8a', '\xff', '\r'), maxLength: 40, size: 'max' }),
    fc.constantFrom(1, 1, 1, 7, 400),
  )
  .map(([text, times]) => `${text.repeat(times)}\n`);
const room = fc.oneof(fc.nat(200), fc.nat(PAGE_BYTES), fc.constant(PAGE_BYTES));

test('packing in bulk fills a page exactly as packing one by one does', () => {
  const turns = fc.array(room, { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 60, size: 'max' }), turns, (texts, rooms) => {
      const bytes = Buffer.from(texts.join(''), 'latin1');
      const lines = { bytes, hasNuls: true, pmid: 0x20000003, readAtMs: 1_798_000_000_123 };
      const [quick, plain] = [packInBulk, packOneByOne].map((pack) => {
        const page = new Page(PAGE_BYTES);
        page.bytes.fill(0xee);
        let from = 0;
        for (const most of rooms) from = pack(lines, from, page, Math.min(most, page.room)) ?? from;
        const { length, records, lastRecordAt } = page;
        return { from, length, records, lastRecordAt, bytes: page.bytes.toString('latin1') };
      });
      expect(quick).toEqual(plain);
    }),
  );
});
