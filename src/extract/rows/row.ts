import type { Fields } from '../fields/fields.js';
import { NOTHING } from '../formats/format.js';
import { isRounded, parseDocument, quoteNumbers, textOf, valueAt } from '../formats/json.js';
import type { TableState } from '../formats/table.js';
import type { Envelope } from '../records/containers.js';
import type { Slice } from '../slice.js';
import type { Memory } from './memory.js';

/** What differs between the inputs of one parser. */
export interface Origin {
  readonly file: string | undefined;
  /** Where `remember` keeps its fields. */
  readonly memory: Memory | undefined;
}

/** The record whose rows are being read. There is one for each reader, and every compiled field and step looks here. */
export class Row {
  slice!: Slice;
  origin: Origin = { file: undefined, memory: undefined };
  /** Seconds since the epoch. */
  now = Date.now() / 1000;
  /** It changes with every attempt at a record. */
  serial = 0;
  text = '';
  envelope: Envelope | undefined;
  table!: TableState;
  groups: Fields = NOTHING;
  /** The text that `format` applies to. */
  body = '';
  formatFields: Fields = NOTHING;
  document: unknown;
  /** The text of the first row's `time` field. */
  time: string | undefined;
  /** How many rows `each` has made of the record, at either level. */
  made = 0;
  /** Each object of `document`, with a copy that has numbers as their digits. */
  #exact: { readonly document: unknown; readonly twins: Map<unknown, unknown> } | undefined;

  /** The text of what `path` leads to from `root`. A large integer that came from the record's JSON is exact. */
  textAt(root: unknown, path: readonly string[]): string | undefined {
    const value = valueAt(root, path);
    if (!isRounded(value) || !this.document) return typeof value === 'bigint' ? String(value) : textOf(value);
    const twin = this.#twins().get(valueAt(root, path.slice(0, -1)));
    return textOf(valueAt(twin, path.slice(-1)) ?? value);
  }

  /** Lets go of the record, which may be large and the last for a long time. */
  release(): void {
    this.text = this.body = '';
    this.groups = this.formatFields = NOTHING;
    this.document = this.#exact = undefined;
  }

  #twins(): Map<unknown, unknown> {
    const { document } = this;
    if (this.#exact && this.#exact.document === document) return this.#exact.twins;
    const twins = new Map([[document, parseDocument(quoteNumbers(this.body))]]);
    // The loop also visits what it adds.
    for (const [object, twin] of twins) {
      for (const [key, value] of Object.entries(object as object)) {
        if (typeof value === 'object' && value !== null) twins.set(value, valueAt(twin, [key]));
      }
    }
    this.#exact = { document, twins };
    return twins;
  }
}
