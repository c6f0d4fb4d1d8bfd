// The moves from which a layout's code is put together. They all work at one place in the line, `at`.
import { argument, give, int, repeatWhile, variable, vector, when, type Code } from './wasm.js';

export type ByteTest = (byte: number) => boolean;

export const at = argument;
export const lineStart = variable('int');
/** Where the move at hand began, if it says so. */
export const start = variable('int');
const found = variable('int');
const bytes = variable('vector');

export const oneOf = (chars: string): ByteTest => {
  const codes = [...Buffer.from(chars)];
  return (byte) => codes.includes(byte);
};
export const isDigit: ByteTest = (byte) => byte >= 0x30 && byte <= 0x39;

export const advance = (by: number): Code => at.set(int.add(at.value, int.of(by)));
/** How far `at` is past `start`. */
export const distance = int.subtract(at.value, start.value);
export const giveUpIf = (test: Code): Code => when(test, give(lineStart.value));
export const giveUpUnless = (test: Code): Code => giveUpIf(int.not(test));

/** Runs of bytes that pass a test. One may wrap from 255 to 0. Some byte must fail. */
function rangesOf(test: ByteTest): { first: number; size: number }[] {
  const ranges = [];
  for (let first = 0; first < 256; first++) {
    if (!test(first) || test((first - 1) & 0xff)) continue;
    let size = 1;
    while (test((first + size) & 0xff)) size++;
    ranges.push({ first, size });
  }
  return ranges;
}

export function isAt(test: ByteTest, offset = 0): Code {
  const byte = int.loadByte(at.value, offset);
  return rangesOf(test)
    .map(({ first, size }) =>
      int.isBelow(int.and(int.subtract(byte, int.of(first)), int.of(0xff)), int.of(size)),
    )
    .reduce((some, next) => int.or(some, next), int.of(0));
}

export function standsAt(literal: string): Code {
  const text = Buffer.from(literal);
  let same = int.of(1);
  for (let offset = 0; offset < text.length; offset += 4) {
    const size = Math.min(4, text.length - offset);
    const word = int.and(int.load(at.value, offset), int.of(256 ** size - 1));
    const equal = int.equals(word, int.of(text.readUIntLE(offset, size)));
    same = offset === 0 ? equal : int.and(same, equal);
  }
  return same;
}

/** Moves past a literal, or gives up. */
export function expect(literal: string): Code {
  return literal === '' ? [] : [giveUpUnless(standsAt(literal)), advance(Buffer.byteLength(literal))];
}

/** Moves to the first byte that passes the test. A newline must pass it, and some other byte must not. */
export function find(test: ByteTest): Code {
  const passes = rangesOf(test)
    .map(({ first, size }) => {
      if (size === 1) return vector.equals(bytes.value, vector.of(first));
      const past = first === 0 ? bytes.value : vector.subtract(bytes.value, vector.of(first));
      return vector.isAtMost(past, vector.of(size - 1));
    })
    .reduce((some, next) => vector.or(some, next));
  const look = [bytes.set(vector.load(at.value)), found.set(vector.truths(passes))];
  return [
    repeatWhile([look, int.not(found.value)], advance(16)),
    at.set(int.add(at.value, int.trailingZeros(found.value))),
  ];
}
