/** The text of each wanted field, by its position in the list that the parser was made for. */
export type Fields = readonly (string | undefined)[];

/** Gives undefined for a line that is not in its format. */
export type FieldParser = (line: string) => Fields | undefined;

/** Where a field's text is found: among the format's fields, or the groups of either `match`. */
export interface FieldPlace {
  readonly name: string;
  readonly from: 'format' | 'command' | 'metric';
  readonly index: number;
}

export function textAt(
  place: FieldPlace,
  format: Fields,
  command: Fields,
  metric: Fields,
): string | undefined {
  return (place.from === 'command' ? command : place.from === 'format' ? format : metric)[place.index];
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
