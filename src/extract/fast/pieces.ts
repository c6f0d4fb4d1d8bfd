// Layouts in which each value is followed by a literal.
import { MOST_LITERAL_LENGTH, MOST_VALUES } from './grid.js';
import { markEnd, markStart } from './layout.js';
import { advance, at, distance, expect, find, giveUpIf, giveUpUnless } from './moves.js';
import { isAt, DIGIT, lineStart, oneOf, standsAt, start } from './moves.js';
import { int, repeatWhile, when, type Code } from '../../wasm/code.js';

/** How a value is written. A control character ends any of them. */
type Shape =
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

/** Undefined for pieces that are too many, or that need more than a search for ASCII within a line. */
export function codeOfPieces(opening: string, pieces: readonly Piece[]): Code | undefined {
  const literals = [opening, ...pieces.flatMap(({ literal, stop = '' }) => [literal, stop])];
  if (pieces.length > MOST_VALUES || literals.join('').length > MOST_LITERAL_LENGTH) return undefined;
  if (literals.some((literal) => /^[^\0-\x7f]|[^\P{Cc}\t]|\p{Cs}/u.test(literal))) return undefined;
  return [expect(opening), pieces.map((piece, value) => [readValue(piece, value), expect(piece.literal)])];
}

/** Gives up on a line of cells that may be no row: its first is blank, or starts as the header's does. */
export function refuseHeader(firstName: string): Code {
  const name = /^[ !#-~]{0,64}/.exec(firstName)?.[0] ?? '';
  return [
    when(standsAt('"'), advance(1)),
    [giveUpUnless(isAt('[0-9A-Za-z]')), name === '' ? [] : giveUpIf(standsAt(name))],
    at.set(lineStart.value),
  ];
}

const CONTROL = '[\0-\x1f]';
const findAny = (stops: string): Code => find(`${CONTROL}|${oneOf(stops)}`);

function readValue({ shape, literal, stop = literal, banned = '' }: Piece, value: number): Code {
  const marked = (move: Code): Code => [markStart(value), move, markEnd(value)];
  const text = (): Code => marked(findAny(stop.charAt(0) + banned));
  const someText = (): Code => [start.set(at.value), text(), giveUpUnless(distance)];
  const quoted = (skipEscape: Code): Code =>
    marked(repeatWhile([findAny('"\\'), standsAt('\\')], skipEscape));
  switch (shape) {
    case 'text':
      return text();
    case 'list': {
      const isNearSeparator = [0, 1, 2].map((offset) => giveUpIf(isAt(oneOf(',:'), offset)));
      return [someText(), advance(-1), isNearSeparator, advance(1)];
    }
    case 'column':
      return [repeatWhile(standsAt(' '), advance(1)), someText()];
    case 'cell': {
      const withinQuotes = marked(repeatWhile([findAny('"'), standsAt('""')], advance(2)));
      return when(standsAt('"'), [advance(1), withinQuotes, expect('"')], text());
    }
    case 'quoted':
      return quoted([giveUpIf(isAt(CONTROL, 1)), advance(2)]);
    case 'json string':
      return quoted(JSON_ESCAPE);
    case 'json scalar':
      return marked(JSON_SCALAR);
  }
}

const JSON_ESCAPE = when(
  standsAt('\\u'),
  [[2, 3, 4, 5].map((offset) => giveUpUnless(isAt('[0-9a-fA-F]', offset))), advance(6)],
  [giveUpUnless(isAt(oneOf('"\\/bfnrt'), 1)), advance(2)],
);

const perhaps = (chars: string, then: Code = []): Code => when(isAt(oneOf(chars)), [advance(1), then]);
const DIGITS = [giveUpUnless(isAt(DIGIT)), find('[^0-9]')];
const JSON_NUMBER = [
  [perhaps('-'), when(standsAt('0'), advance(1), DIGITS)],
  [perhaps('.', DIGITS), perhaps('eE', [perhaps('+-'), DIGITS])],
];
const JSON_WORD = when(int.or(standsAt('true'), standsAt('null')), advance(4), expect('false'));
const JSON_SCALAR = when(isAt(oneOf('tfn')), JSON_WORD, JSON_NUMBER);
