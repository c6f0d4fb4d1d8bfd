/** The text of each wanted field, by its position in the list that the parser was made for. */
export type Fields = readonly (string | undefined)[];

/** The same, but a number in JSON stays one: making text of it, only to parse that again, is slow. */
export type Scalars = readonly (string | number | undefined)[];

/** Gives undefined for a line that is not in its format. */
export type FieldParser = (line: string) => Fields | undefined;

/** One field of whichever row is being read. */
export interface Field {
  /** What an expression sees. */
  readonly value: () => unknown;
  readonly text: () => string | undefined;
}

/** Where a field's text is found: among the format's fields, the groups of either `match`, or through `field`. */
export interface FieldPlace {
  readonly name: string;
  readonly from: 'format' | 'command' | 'metric' | 'row';
  readonly index: number;
  readonly field?: Field;
}

export function scalarAt(
  place: FieldPlace,
  format: Scalars,
  command: Fields,
  metric: Fields,
): Scalars[number] {
  const { from, index } = place;
  if (from === 'command') return command[index];
  return from === 'format' ? format[index] : from === 'metric' ? metric[index] : place.field?.text();
}

export function textAt(
  place: FieldPlace,
  format: Scalars,
  command: Fields,
  metric: Fields,
): string | undefined {
  const scalar = scalarAt(place, format, command, metric);
  return typeof scalar === 'number' ? String(scalar) : scalar;
}

export function isBlank(code: number): boolean {
  return code === 0x20 || (code >= 0x09 && code <= 0x0d);
}

/** The position of the first character from `at` that is not blank, or the line's length. */
export function skipBlanks(line: string, at: number): number {
  while (at < line.length && isBlank(line.charCodeAt(at))) at++;
  return at;
}

/** The position of the first blank from `at`, or the line's length. */
export function skipWord(line: string, at: number): number {
  while (at < line.length && !isBlank(line.charCodeAt(at))) at++;
  return at;
}
