import fc from 'fast-check';
import { MalformedError } from '../../src/wire/byte-reader.js';
import { decodeValue } from '../../src/wire/decode-values.js';

export const word = fc.integer();
export const text = fc.string({ unit: 'binary', maxLength: 9 }).map((each) => each.replaceAll('\0', ''));
export const few = (item) => fc.array(item, { maxLength: 4 });
const bytes = fc.uint8Array({ maxLength: 9 }).map((each) => Buffer.from(each));
/** Like `fc.record`, with ordinary objects. */
export const shape = (model, options) => fc.record(model, { noNullPrototype: true, ...options });

const SCALARS = {
  i32: word,
  u32: word.map((each) => each >>> 0),
  i64: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  u64: fc.bigInt({ min: 0n, max: 2n ** 64n - 1n }),
  float: fc.float(),
  double: fc.double(),
  string: text,
  bytes,
};
const ofEachType = (make) =>
  fc.oneof(...Object.entries(SCALARS).map(([type, value]) => make(fc.constant(type), value)));

export const valueSet = fc.oneof(
  shape({ pmid: word, error: fc.integer({ max: -1 }) }),
  ofEachType((type, value) => shape({ pmid: word, type, values: few(shape({ instance: word, value })) })),
);

/** Decoded sets in the form in which `sent` were encoded. */
export const asSent = (decoded, sent) =>
  decoded.map(({ pmid, error, values }, index) => {
    if (error !== undefined) return { pmid, error };
    const { type } = sent[index];
    return { pmid, type, values: values.map((each) => ({ ...each, value: decodeValue(type, each.value) })) };
  });

const stamp = shape({ sec: SCALARS.u32, nsec: fc.nat(999_999).map((usec) => usec * 1000) });
const parameter = ofEachType((type, value) =>
  shape({
    pmid: word,
    type,
    value: value.map((each) => (typeof each === 'string' ? Buffer.from(each) : each)),
  }),
);
export const eventRecord = fc.oneof(
  shape({ stamp, missed: fc.nat() }),
  shape({ stamp, flags: fc.nat(31), parameters: few(parameter) }),
);

/** Valid bytes with some words overwritten, then perhaps cut short: junk that gets past the first check. */
export function damaged(valid) {
  const lie = fc.oneof(word, fc.integer({ min: -4, max: 64 }));
  return fc
    .tuple(valid, few(fc.tuple(fc.nat(), lie)), fc.option(fc.nat(), { freq: 2 }))
    .map(([original, lies, cut]) => {
      const copy = Buffer.from(original);
      for (const [at, value] of lies) copy.writeInt32BE(value, (at % (copy.length >> 2)) * 4);
      return cut === null ? copy : copy.subarray(0, cut % copy.length);
    });
}

/** A property that `decode` returns or throws a MalformedError, whatever it is given. */
export const toleratesJunk = (junk, decode) =>
  fc.property(junk, (input) => {
    try {
      decode(input);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
    }
  });
