// The moves from which a layout's code is put together. They all work at one place in the line, `at`.
import { argument, give, int, repeatWhile, variable, vector, when, type Code } from '../../wasm/code.js';

/** The source of a regex that matches one byte. */
export type ByteClass = string;

export const at = argument;
export const lineStart = variable('int');
/** Where the move at hand began, if it says so. */
export const start = variable('int');
const found = variable('int');
const bytes = variable('vector');

const escaped = (chars: string): string => chars.replace(/[\\\]^-]/g, '\\$&');
export const oneOf = (chars: string): ByteClass => `[${escaped(chars)}]`;
export const noneOf = (chars: string): ByteClass => `[^${escaped(chars)}]`;
export const DIGIT: ByteClass = '[0-9]';

export const advance = (by: number): Code => at.set(int.add(at.value, int.of(by)));
/** How far `at` is past `start`. */
export const distance = int.subtract(at.value, start.value);
export const giveUpIf = (test: Code): Code => when(test, give(lineStart.value));
export const giveUpUnless = (test: Code): Code => giveUpIf(int.not(test));

const EVERY_BYTE_TWICE = String.fromCharCode(...Array(256).keys()).repeat(2);

/** A range may wrap from 255 to 0, so that fewer are needed. Some byte must be outside the class. */
function rangesOf(members: ByteClass): { first: number; size: number }[] {
  return [...EVERY_BYTE_TWICE.matchAll(new RegExp(`(?:${members})+`, 'g'))]
    .filter(({ index }) => index > 0 && index <= 256)
    .map(({ 0: range, index }) => ({ first: index % 256, size: range.length }));
}

export function isAt(members: ByteClass, offset = 0): Code {
  const byte = int.loadByte(at.value, offset);
  return rangesOf(members)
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

/** Moves to the first byte of a class, which must hold the newline. */
export function find(members: ByteClass): Code {
  const isMember = rangesOf(members)
    .map(({ first, size }) => {
      if (size === 1) return vector.equals(bytes.value, vector.of(first));
      const past = first === 0 ? bytes.value : vector.subtract(bytes.value, vector.of(first));
      return vector.isAtMost(past, vector.of(size - 1));
    })
    .reduce((some, next) => vector.or(some, next));
  const look = [bytes.set(vector.load(at.value)), found.set(vector.truths(isMember))];
  return [
    repeatWhile([look, int.not(found.value)], advance(16)),
    at.set(int.add(at.value, int.trailingZeros(found.value))),
  ];
}
