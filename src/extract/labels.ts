import { valuesOf } from '../model/series-key.js';
import type { Change, DeltaBuilder } from '../series/delta.js';
import { textAt, type FieldPlace, type Fields, type Scalars } from './fields/fields.js';

const SLOTS = 1024;

/** One label's value, after those of the labels before it. */
interface Guess {
  readonly text: string;
  readonly before: Guess | undefined;
  /** Set for the last label. */
  change: Change | undefined;
}

/** Finds a row's series among those met lately, which costs far less than joining a series key. */
export class LabelReader {
  /** Each label has its own slots. */
  readonly #guesses: (Guess | undefined)[];
  /** Of a metric without labels. */
  #only: Change | undefined;

  constructor(
    private readonly places: readonly FieldPlace[],
    private readonly metric: number,
    private readonly delta: DeltaBuilder,
  ) {
    this.#guesses = new Array<undefined>(places.length * SLOTS).fill(undefined);
  }

  /** Undefined if the row lacks one of the labels. */
  changeFor(format: Scalars, command: Fields, metric: Fields): Change | undefined {
    const change = this.#only ?? this.#guess(format, command, metric);
    return change?.isSpent === false ? change : this.#lookUp(format, command, metric);
  }

  #guess(format: Scalars, command: Fields, metric: Fields): Change | undefined {
    const { places } = this;
    let before: Guess | undefined;
    for (let index = 0, slot = 0; index < places.length; index++) {
      const text = textAt(places[index] as FieldPlace, format, command, metric);
      if (text === undefined) return undefined;
      const guess = this.#guesses[index * SLOTS + (slot = slotAfter(slot, text))];
      if (guess === undefined || guess.before !== before || guess.text !== text) return undefined;
      before = guess;
    }
    return before?.change;
  }

  #lookUp(format: Scalars, command: Fields, metric: Fields): Change | undefined {
    const texts: string[] = [];
    for (const place of this.places) {
      const text = textAt(place, format, command, metric);
      if (text === undefined) return undefined;
      texts.push(text);
    }
    const change = this.delta.changeFor(this.metric, texts);
    if (texts.length === 0) this.#only = change;
    // The texts are slices of a whole batch of lines, which they would keep alive. The key is a copy.
    else if (change.key !== null) this.#note(valuesOf(change.key, texts.length), change);
    return change;
  }

  #note(texts: readonly string[], change: Change): void {
    let before: Guess | undefined;
    for (let index = 0, slot = 0; index < texts.length; index++) {
      const text = texts[index] as string;
      const at = index * SLOTS + (slot = slotAfter(slot, text));
      const known = this.#guesses[at];
      const isKnown = known && known.before === before && known.text === text;
      before = this.#guesses[at] = isKnown ? known : { text, before, change: undefined };
    }
    if (before) before.change = change;
  }

  /** The position of the first label that the row lacks. */
  missingIn(format: Scalars, command: Fields, metric: Fields): number {
    return this.places.findIndex((place) => textAt(place, format, command, metric) === undefined);
  }
}

/** The length and both ends tell most methods, statuses and device names apart. */
function slotAfter(slot: number, text: string): number {
  const hash =
    text.length === 0 ? 0 : text.length + text.charCodeAt(0) * 67 + text.charCodeAt(text.length - 1) * 5;
  return (slot * 31 + hash) & (SLOTS - 1);
}
