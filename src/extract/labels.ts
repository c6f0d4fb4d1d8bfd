import type { Column } from './column.js';
import { textAt, type FieldPlace, type Fields } from './fields.js';
import { joinKey } from './series-key.js';

const SLOTS = 1024;

/** Finds a line's labels among those that its slice has met, which costs far less than joining a series key. */
export class LabelReader {
  /** By a weak hash of the values, their place in the column. It is only a guess, so it may be stale. */
  readonly #guesses = new Uint16Array(SLOTS);

  constructor(private readonly places: readonly FieldPlace[]) {}

  /** The place of the line's labels in the column's `labelSets`, or -1 if the line lacks one of them. */
  idIn(column: Column, format: Fields, command: Fields, metric: Fields): number {
    const { places } = this;
    let slot = 0;
    for (let index = 0; index < places.length; index++) {
      const text = textAt(places[index] as FieldPlace, format, command, metric);
      if (text === undefined) return -1;
      slot = (slot * 31 + hashOf(text)) & (SLOTS - 1);
    }
    const guess = this.#guesses[slot] as number;
    const { labelSets } = column;
    const known = guess > 0 && guess < labelSets.length ? labelSets[guess]?.values : undefined;
    let same = 0;
    while (
      known &&
      same < places.length &&
      textAt(places[same] as FieldPlace, format, command, metric) === known[same]
    )
      same++;
    if (same === places.length) return guess;

    const values: string[] = [];
    for (const place of places) values.push(textAt(place, format, command, metric) ?? '');
    return (this.#guesses[slot] = labelSets.push({ values, key: joinKey(values) }) - 1);
  }

  missingIn(format: Fields, command: Fields, metric: Fields): FieldPlace | undefined {
    return this.places.find((place) => textAt(place, format, command, metric) === undefined);
  }
}

/** The length and both ends tell most methods, statuses and device names apart. */
function hashOf(text: string): number {
  return text.length === 0 ? 0 : text.length + text.charCodeAt(0) * 67 + text.charCodeAt(text.length - 1) * 5;
}
