import { textAt, type FieldPlace, type Fields } from './fields.js';
import { joinKey } from './series-key.js';

const SLOTS = 256;
/** V8 copies a part of a string up to this long. A longer one keeps the whole alive, so it must not be kept. */
const MAX_KEPT_LENGTH = 12;

interface KeptKey {
  readonly values: readonly string[];
  readonly key: string;
}

/**
 * Finds a line's series key. A new key must be joined and hashed before it finds its series, so those of short
 * values, such as methods and statuses, are kept and given out again.
 */
export class LabelReader {
  readonly #kept = new Array<KeptKey | undefined>(SLOTS).fill(undefined);

  constructor(private readonly places: readonly FieldPlace[]) {}

  /** Gives the field that the line lacks, if there is one. */
  keyIn(format: Fields, command: Fields, metric: Fields): string | FieldPlace {
    const { places } = this;
    let slot = 0;
    let short = true;
    for (let index = 0; index < places.length; index++) {
      const place = places[index] as FieldPlace;
      const text = textAt(place, format, command, metric);
      if (text === undefined) return place;
      if (text.length > MAX_KEPT_LENGTH) short = false;
      else for (let at = 0; at < text.length; at++) slot = (slot * 31 + text.charCodeAt(at)) & (SLOTS - 1);
    }
    const kept = short ? this.#kept[slot] : undefined;
    if (kept && this.#fits(kept, format, command, metric)) return kept.key;
    return this.#join(short ? slot : undefined, format, command, metric);
  }

  #fits({ values }: KeptKey, format: Fields, command: Fields, metric: Fields): boolean {
    for (let index = 0; index < values.length; index++) {
      if (textAt(this.places[index] as FieldPlace, format, command, metric) !== values[index]) return false;
    }
    return true;
  }

  #join(slot: number | undefined, format: Fields, command: Fields, metric: Fields): string {
    const values = this.places.map((place) => textAt(place, format, command, metric) ?? '');
    const key = joinKey(values);
    if (slot !== undefined) this.#kept[slot] = { values, key };
    return key;
  }
}
