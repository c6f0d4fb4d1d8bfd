import { valuesOf } from '../model/series-key.js';
import type { Change, DeltaBuilder } from '../series/delta.js';
import { textAt, type FieldPlace, type Fields } from './fields/fields.js';

const SLOTS = 1024;

interface Guess {
  readonly values: readonly string[];
  readonly change: Change;
}

/** Finds a row's series among those met lately, which costs far less than joining a series key. */
export class LabelReader {
  /** By a weak hash of the values. */
  readonly #guesses: (Guess | undefined)[];
  /** Of a metric without labels. */
  #only: Change | undefined;

  constructor(
    private readonly places: readonly FieldPlace[],
    private readonly metric: number,
    private readonly delta: DeltaBuilder,
  ) {
    this.#guesses = new Array<undefined>(places.length > 0 ? SLOTS : 0).fill(undefined);
  }

  /** Undefined if the row lacks one of the labels. */
  changeFor(format: Fields, command: Fields, metric: Fields): Change | undefined {
    const only = this.#only;
    return only && !only.isSpent ? only : this.#guess(format, command, metric);
  }

  #guess(format: Fields, command: Fields, metric: Fields): Change | undefined {
    const { places } = this;
    let slot = 0;
    for (let index = 0; index < places.length; index++) {
      const text = textAt(places[index] as FieldPlace, format, command, metric);
      if (text === undefined) return undefined;
      slot = (slot * 31 + hashOf(text)) & (SLOTS - 1);
    }
    const guess = this.#guesses[slot];
    if (guess && !guess.change.isSpent) {
      let same = 0;
      while (
        same < places.length &&
        textAt(places[same] as FieldPlace, format, command, metric) === guess.values[same]
      )
        same++;
      if (same === places.length) return guess.change;
    }
    return this.#lookUp(slot, format, command, metric);
  }

  #lookUp(slot: number, format: Fields, command: Fields, metric: Fields): Change {
    const texts = this.places.map((place) => textAt(place, format, command, metric) as string);
    const change = this.delta.changeFor(this.metric, texts);
    if (texts.length === 0) this.#only = change;
    // The texts are slices of a whole batch of lines, which they would keep alive. The key is a copy.
    else if (change.key !== null)
      this.#guesses[slot] = { values: valuesOf(change.key, texts.length), change };
    return change;
  }

  /** The position of the first label that the row lacks. */
  missingIn(format: Fields, command: Fields, metric: Fields): number {
    return this.places.findIndex((place) => textAt(place, format, command, metric) === undefined);
  }
}

/** The length and both ends tell most methods, statuses and device names apart. */
function hashOf(text: string): number {
  return text.length === 0 ? 0 : text.length + text.charCodeAt(0) * 67 + text.charCodeAt(text.length - 1) * 5;
}
