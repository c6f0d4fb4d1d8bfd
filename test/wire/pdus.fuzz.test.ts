import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LABEL_LEVELS } from '../../src/model/labels.js';
import { SEMANTICS_CODES, TYPE_CODES } from '../../src/model/metric.js';
import { MalformedError } from '../../src/wire/byte-reader.js';
import { ByteWriter } from '../../src/wire/byte-writer.js';
import { decodeGreeting, decodeReply } from '../../src/wire/decode-reply.js';
import { decodeRequest } from '../../src/wire/decode-request.js';
import { decodeEvents, decodeValue } from '../../src/wire/decode-values.js';
import { encodeReply } from '../../src/wire/encode-reply.js';
import { encodeRequest } from '../../src/wire/encode-request.js';
import { writeEventRecord } from '../../src/wire/encode-values.js';
import { HEADER_BYTES, PDU_TYPES, PduFramer } from '../../src/wire/frame.js';
import {
  asSent,
  damaged,
  eventRecord,
  few,
  shape,
  text,
  toleratesJunk,
  valueSet,
  word,
} from './arbitraries.js';

const MAX_BYTES = 4096;
const message = (kind, fields = {}, options = {}) => shape({ kind: fc.constant(kind), ...fields }, options);
const keyOf = (table) => fc.constantFrom(...Object.keys(table));
const filter = shape({ only: fc.boolean(), ids: few(word).map((ids) => new Set(ids)) });
const filters = few(fc.tuple(word, filter)).map((entries) => new Map(entries));

const request = fc.oneof(
  message('credentials'),
  message('error', { code: word }),
  message('attribute', { key: word, value: text }),
  message('profile', { profile: shape({ excludeOthers: fc.boolean(), filters }) }),
  message('fetch', { pmids: few(word) }),
  message('store', { sets: few(valueSet) }),
  message('descriptor', { pmid: word }),
  message(
    'instances',
    { indom: word, id: fc.nat(), name: text.filter(Boolean) },
    { requiredKeys: ['kind', 'indom'] },
  ),
  message('text', { id: word, of: fc.constantFrom('metric', 'indom'), long: fc.boolean() }),
  message('labels', { id: word, level: keyOf(LABEL_LEVELS) }),
  message('nameOf', { pmid: word }),
  message('lookup', { names: few(text) }),
  message('children', { name: text, withStatus: fc.boolean() }),
  message('traverse', { name: text }),
);

const descriptor = shape({
  pmid: word,
  type: keyOf(TYPE_CODES),
  indom: word,
  semantics: keyOf(SEMANTICS_CODES),
  units: word.map((each) => each >>> 0),
});
const labels = few(
  fc.tuple(fc.constantFrom('a', 'le', 'B_2'), fc.oneof(text, word, fc.boolean(), fc.constant(null))),
).map((entries) => Object.fromEntries(entries));
const reply = fc.oneof(
  message('error', { code: word }),
  message('result', { changes: fc.nat(), sets: few(valueSet) }),
  message('descriptor', { descriptor }),
  message('instances', { indom: word, instances: few(shape({ id: word, name: text })) }),
  message('text', { id: word, text }),
  message('labels', { id: word, level: keyOf(LABEL_LEVELS), sets: few(shape({ instance: word, labels })) }),
  message('ids', { pmids: few(word) }),
  message('names', { names: few(text) }),
  message('names', { names: fc.tuple(text, text), isSubtree: fc.tuple(fc.boolean(), fc.boolean()) }),
);

// A tiny writer has to grow in the middle of a field.
const requestBytes = (sent, from) => encodeRequest(new ByteWriter(4), sent, from);
const replyBytes = (sent) => encodeReply(new ByteWriter(4), sent);
const anyPdu = fc.oneof(
  request.map((sent) => requestBytes(sent)),
  reply.map(replyBytes),
);

function frame(chunks) {
  const framer = new PduFramer(MAX_BYTES);
  const pdus = [];
  for (const chunk of chunks) {
    framer.push(chunk);
    for (let pdu; (pdu = framer.next());) pdus.push(pdu);
  }
  return pdus;
}

function cut(stream, sizes) {
  const chunks = [];
  for (let at = 0; at < stream.length; at += chunks.at(-1).length) {
    chunks.push(stream.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}

function eventArray(records) {
  const out = new ByteWriter(4).word(records.length);
  for (const record of records) writeEventRecord(out, record);
  return out.written();
}

describe('round trips', () => {
  test('requests', () => {
    fc.assert(
      fc.property(request, word, (sent, from) => {
        const [pdu] = frame([requestBytes(sent, from)]);
        const got = decodeRequest(pdu);
        expect(got.sets ? { ...got, sets: asSent(got.sets, sent.sets) } : got).toEqual(sent);
        expect(pdu.from).toBe(from);
      }),
    );
  });

  test('replies', () => {
    fc.assert(
      fc.property(reply, (sent) => {
        const { stamp, ...got } = decodeReply(frame([replyBytes(sent)])[0]);
        expect(stamp ? { ...got, changes: stamp.sec, sets: asSent(got.sets, sent.sets) } : got).toEqual(sent);
      }),
    );
  });

  test('event arrays', () => {
    fc.assert(
      fc.property(few(eventRecord), (sent) => void expect(decodeEvents(eventArray(sent))).toEqual(sent)),
    );
  });
});

describe('framing', () => {
  test('gives the same PDUs whole, byte by byte and in any pieces, and holds back an unfinished one', () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1 });
    fc.assert(
      fc.property(few(anyPdu), anyPdu, sizes, (pdus, unfinished, pieces) => {
        const stream = Buffer.concat([...pdus, unfinished.subarray(0, -1)]);
        for (const chunks of [[stream], cut(stream, [1]), cut(stream, pieces)]) {
          expect(frame(chunks).map(({ bytes }) => bytes.toString('hex'))).toEqual(
            pdus.map((each) => each.toString('hex')),
          );
        }
      }),
    );
  });

  test.each([-1, 0, HEADER_BYTES - 1, MAX_BYTES + 1])(
    'refuses the length %i from its header alone',
    (length) => {
      expect(() => frame([new ByteWriter().word(length).zeros(8).written()])).toThrow(MalformedError);
    },
  );
});

describe('junk throws nothing but a MalformedError', () => {
  const junkBytes = fc.oneof(
    damaged(anyPdu),
    fc.uint8Array({ maxLength: 64 }).map((each) => Buffer.from(each)),
  );
  // Half of the time the body is of the type that it claims.
  const junkPdu = fc
    .tuple(junkBytes, fc.option(fc.constantFrom(...Object.values(PDU_TYPES)), { freq: 2 }))
    .map(([bytes, type]) => ({
      bytes,
      from: 0,
      type: type ?? (bytes.length < 8 ? 0 : bytes.readInt32BE(4)),
    }));

  test.each([decodeRequest, decodeReply, decodeGreeting])('in %o', (decode) => {
    fc.assert(toleratesJunk(junkPdu, decode));
  });

  test('in the values of a result', () => {
    const result = damaged(few(valueSet).map((sets) => replyBytes({ kind: 'result', changes: 0, sets })));
    fc.assert(
      toleratesJunk(result, (bytes) => {
        for (const { values } of decodeReply({ type: PDU_TYPES.result, from: 0, bytes }).sets) {
          for (const { value } of values) decodeValue(value.type ?? 'u32', value);
        }
      }),
    );
  });

  test('in the framer', () => {
    fc.assert(toleratesJunk(few(junkBytes), frame));
  });

  test('in an event array', () => {
    fc.assert(toleratesJunk(damaged(few(eventRecord).map(eventArray)), decodeEvents));
  });
});
