/** Longer label values are cut, so that a line cannot choose how much memory its series takes. */
const MAX_LABEL_LENGTH = 255;

/** A series' label values as one string: each but the last has its length before it. Null is `overflow`. */
export type SeriesKey = string | null;

function keyPart(value: string, last: boolean): string {
  const cut = (value.length > MAX_LABEL_LENGTH ? value.slice(0, MAX_LABEL_LENGTH) : value).toWellFormed();
  return last ? cut : String.fromCharCode(cut.length) + cut;
}

export function keyOf(values: readonly string[]): string {
  // The copy does not keep alive the whole batch that the value was sliced from.
  const copy = (value: string): string => Buffer.from(keyPart(value, true)).toString();
  return joinKey(values.map(copy));
}

/** The same key, for looking one up. */
export function joinKey(values: readonly string[]): string {
  let key = '';
  for (let at = 0; at < values.length; at++) key += keyPart(values[at] as string, at === values.length - 1);
  return key;
}

export function valuesOf(key: string, labelCount: number): string[] {
  const values: string[] = [];
  let at = 0;
  while (values.length < labelCount - 1) {
    const end = at + 1 + key.charCodeAt(at);
    values.push(key.slice(at + 1, end));
    at = end;
  }
  return labelCount === 0 ? values : [...values, key.slice(at)];
}

export const OVERFLOW = 'overflow';

/** Distinct values give distinct names, which have no space, are never empty and are never `overflow`. */
export function instanceName(values: readonly string[]): string {
  const name = values.map((value) => value.replace(/[ %:\p{Cc}]/gu, encodeURIComponent)).join('::');
  return name === OVERFLOW ? '%6Fverflow' : name || '%';
}
