// JSON's grammar, over bytes. Each function gives the position past its token, or -1 if there is none.

const PLUS = 0x2b;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const LETTER_E = 0x65;
const LOWER_CASE = 0x20;
const wordOf = (text: string): number => Buffer.from(text).readInt32LE();
const TRUE = wordOf('true');
const NULL = wordOf('null');
const FALS = wordOf('fals');

function endOfDigits(view: DataView, start: number): number {
  let at = start;
  while ((view.getUint8(at) - ZERO) >>> 0 <= 9) at++;
  return at > start ? at : -1;
}

export function endOfJsonScalar(view: DataView, at: number): number {
  const first = view.getUint8(at);
  if (first > LETTER_E) {
    const word = view.getInt32(at, true);
    if (word === TRUE || word === NULL) return at + 4;
    return word === FALS && view.getUint8(at + 4) === LETTER_E ? at + 5 : -1;
  }
  if (first === MINUS) at++;
  at = view.getUint8(at) === ZERO ? at + 1 : endOfDigits(view, at);
  if (at >= 0 && view.getUint8(at) === POINT) at = endOfDigits(view, at + 1);
  if (at < 0 || (view.getUint8(at) | LOWER_CASE) !== LETTER_E) return at;
  const sign = view.getUint8(at + 1);
  return endOfDigits(view, sign === PLUS || sign === MINUS ? at + 2 : at + 1);
}

/** `at` is a backslash. */
export function endOfJsonEscape(view: DataView, at: number): number {
  const charAt = (offset: number): string => String.fromCharCode(view.getUint8(at + offset));
  if (charAt(1) !== 'u') return '"\\/bfnrt'.includes(charAt(1)) ? at + 2 : -1;
  for (let offset = 2; offset < 6; offset++)
    if (!'0123456789abcdefABCDEF'.includes(charAt(offset))) return -1;
  return at + 6;
}
