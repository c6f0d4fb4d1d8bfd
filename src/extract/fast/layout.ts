/**
 * A layout is what many lines of a log look like: literal text with values in between. Fitting a line to one finds
 * the values among its bytes, four at a time, and makes no string. It is strict: in a line that fits, the plain parser
 * would find its fields in just those places. Any other line is left to that parser.
 */
import { compileFunction } from 'node:vm';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../fields/numbers.js';
import { endOfJsonEscape, endOfJsonScalar } from './json-tokens.js';

/** How a value is written. A control character ends any of them. */
export type Shape =
  /** Up to its stop. */
  | 'text'
  /** The same, but not where that may be the separator of a list. */
  | 'list'
  /** The same after any spaces, and not empty. */
  | 'column'
  /** The same, or within quotes, where a quote is written twice. */
  | 'cell'
  /** Up to a quote that no backslash hides. */
  | 'quoted'
  | 'json string'
  | 'json scalar';

/** One value, and the literal after it. */
export interface Piece {
  readonly shape: Shape;
  /** Empty for a value that ends the line. */
  readonly literal: string;
  /** The ASCII character that ends the value. By default, the literal's first. */
  readonly stop?: string;
  /** An ASCII character that the value must not hold. */
  readonly banned?: string;
}

export interface Outline {
  readonly opening: string;
  readonly pieces: readonly Piece[];
}

const MOST_PIECES = 256;
const MOST_LITERAL_LENGTH = 4096;

/** Where each value of the last line that fitted starts, and then where it ends. */
export const bounds = new Int32Array(2 * MOST_PIECES);
/** Each value as a number, if it is a few digits and perhaps a point, or else -1. */
export const decimals = new Float64Array(MOST_PIECES);

/** The pieces for which `bounds` and `decimals` are set. */
export interface Wanted {
  readonly bounds: ReadonlySet<number>;
  readonly decimals: ReadonlySet<number>;
}

/**
 * Gives the start of the next line, or -1 if this one does not fit. The line must have a newline, and four bytes
 * after that.
 */
export type Fit = (view: DataView, at: number) => number;

/** It reaches past the bytes, as a `Fit` needs. */
export function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset);
}

/** Undefined for an outline that is too large, or that needs more than a search for ASCII within a line. */
export function compileLayout({ opening, pieces }: Outline, wanted: Wanted): Fit | undefined {
  const literals = [opening, ...pieces.flatMap(({ literal, stop = '' }) => [literal, stop])];
  if (pieces.length > MOST_PIECES || literals.join('').length > MOST_LITERAL_LENGTH) return undefined;
  if (literals.some((literal) => /^[^\0-\x7f]|[^\P{Cc}\t]|\p{Cs}/u.test(literal))) return undefined;
  const steps = pieces.map((piece, index) => {
    const keep = wanted.bounds.has(index)
      ? `bounds[${2 * index}] = start; bounds[${2 * index + 1}] = end;`
      : '';
    return `${readValue(piece)} ${keep} ${wanted.decimals.has(index) ? readDecimal(index) : ''} ${expect(piece.literal)}`;
  });
  // Straight code with its constants in it runs three times as fast as a loop over the pieces. A log's text enters it
  // only as numbers.
  const source = `return function fit(view, at) {
    let start = 0, end = 0, word = 0, found = 0;
    ${expect(opening)}
    ${steps.join('\n')}
    if (${isAt('\r')}) at++;
    return ${isAt('\n')} ? at + 1 : -1;
  }`;
  const given = {
    bounds,
    decimals,
    POWERS_OF_TEN: Float64Array.from(POWERS_OF_TEN),
    endOfJsonEscape,
    endOfJsonScalar,
  };
  const make = compileFunction(source, Object.keys(given)) as (...values: unknown[]) => Fit;
  return make(...Object.values(given));
}

// Each function below gives a part of the source of `fit`.

function readValue({ shape, literal, stop = literal, banned = '' }: Piece): string {
  const text = `start = at; ${find(stop, banned)} end = at;`;
  const quoted = (skipEscape: string): string =>
    `for (start = at; ; ) { ${find('"', '\\')} if (!${isAt('\\')}) break; ${skipEscape} } end = at;`;
  switch (shape) {
    case 'text':
      return text;
    case 'list':
      return `${text} if (at === start || ${[-1, 0, 1].flatMap((by) => [isAt(',', by), isAt(':', by)]).join(' || ')}) return -1;`;
    case 'column':
      return `while (${isAt(' ')}) at++; ${text} if (at === start) return -1;`;
    case 'cell':
      return `if (${isAt('"')}) {
        for (start = ++at; ; at++) { ${find('"')} ${expect('"')} if (!${isAt('"')}) break; }
        end = at - 1;
      } else { ${text} }`;
    case 'quoted':
      return quoted('if (view.getUint8(at + 1) < 0x20) return -1; at += 2;');
    case 'json string':
      return quoted('if ((at = endOfJsonEscape(view, at)) < 0) return -1;');
    case 'json scalar':
      return 'start = at; if ((end = at = endOfJsonScalar(view, at)) < 0) return -1;';
  }
}

/** One division of two exact numbers rounds correctly. */
function readDecimal(index: number): string {
  return `{
    let digits = 0, point = end - 1, place = start;
    for (; place < end; place++) {
      const digit = view.getUint8(place) - 0x30;
      if (digit >>> 0 <= 9) digits = digits * 10 + digit;
      else if (digit === 0x2e - 0x30 && point === end - 1 && place > start) point = place;
      else break;
    }
    const isPlain = place === end && end > start && end - start <= ${EXACT_DIGITS} && view.getUint8(end - 1) !== 0x2e;
    decimals[${index}] = isPlain ? digits / POWERS_OF_TEN[end - 1 - point] : -1;
  }`;
}

/**
 * Moves to the first control character, or the first character of one of `stops`. Subtracting borrows from a byte
 * that is too small, and so sets its top bit; only the bytes after that one can be misled.
 */
function find(...stops: string[]): string {
  const codes = stops.map((stop) => stop.charCodeAt(0)).filter((code) => code >= 0x20);
  const below = codes.includes(0x20) ? 0x21 : 0x20;
  const equals = codes
    .filter((code) => code >= below)
    .map((code) => `((word ^ ${code * 0x01010101}) - 0x01010101)`);
  return `for (; ; at = (at + 4) | 0) {
      word = view.getInt32(at, true);
      found = (${[`(word - ${below * 0x01010101})`, ...equals].join(' | ')}) & ~word & ${0x80808080 | 0};
      if (found !== 0) break;
    }
    at = (at + ((31 - Math.clz32(found & -found)) >> 3)) | 0;`;
}

/** Moves past a literal, or gives up. */
function expect(literal: string): string {
  const bytes = Buffer.from(literal);
  const tests: string[] = [];
  for (let at = 0; at < bytes.length; at += 4) {
    const size = Math.min(4, bytes.length - at);
    const [mask, word] = [256 ** size - 1, bytes.readUIntLE(at, size)];
    tests.push(`if ((view.getInt32(at + ${at}, true) & ${mask | 0}) !== ${word | 0}) return -1;`);
  }
  return `${tests.join(' ')} at = (at + ${bytes.length}) | 0;`;
}

function isAt(char: string, offset = 0): string {
  return `(view.getUint8(at + ${offset}) === ${char.charCodeAt(0)})`;
}
