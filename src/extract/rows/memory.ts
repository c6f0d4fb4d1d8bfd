import type { DeltaBuilder } from '../../series/delta.js';
import { isObject } from '../formats/json.js';

const MAX_KEYS = 10_000;
/** In characters, of keys and what is stored under them. */
export const MAX_ENTRY_LENGTH = 4096;
const MAX_TOTAL_LENGTH = 2 * 1024 * 1024;

export type Scalar = string | number | bigint | boolean;

interface Entry {
  readonly key: string;
  /** In seconds since the epoch. */
  readonly at: number;
  /** `[at, fields]` as JSON, with a bigint as a list of its digits. */
  readonly stored: string;
}

interface Undo {
  /** The place in the slice of the record that made the change. */
  readonly index: number;
  readonly key: string;
  readonly before: Entry | undefined;
  readonly head: number;
  readonly tail: number;
  readonly length: number;
}

type Stored = [at: number, fields: Record<string, string | number | boolean | [string]>];

const lengthOf = (entry: Entry | undefined): number => (entry ? entry.key.length + entry.stored.length : 0);

/**
 * The fields that `remember` holds. A deadline may cut a record off anywhere, so each change is first written to a log,
 * from which those of a record that was not counted are undone.
 */
export class Memory {
  readonly #entries = new Map<string, Entry>();
  /** From `#head` on, in the order of storing. One that has since been replaced is passed over. */
  #queue: Entry[] = [];
  #head = 0;
  #length = 0;
  #log: Undo[] = [];

  /** Changes go to `delta`. Without it there is only the empty key, which the input saves with its state. */
  constructor(
    private readonly lifeSeconds: number,
    saved: Iterable<readonly [key: string, stored: unknown]>,
    private readonly delta?: DeltaBuilder,
  ) {
    for (const [key, stored] of saved) {
      const at = timeOf(stored);
      if (at === undefined) delta?.remember(key, null);
      else this.#change(0, key, { key, at, stored: stored as string });
    }
    this.#log = [];
  }

  get saved(): string | undefined {
    return this.delta ? undefined : this.#entries.get('')?.stored;
  }

  recall(key: string, name: string, now: number): Scalar | undefined {
    const fields = this.#fieldsOf(key, now);
    const value = Object.hasOwn(fields, name) ? fields[name] : undefined;
    return Array.isArray(value) ? BigInt(value[0]) : value;
  }

  /** False if the value is too long to keep. The one before it is then forgotten all the same. */
  store(index: number, key: string, name: string, value: Scalar, now: number): boolean {
    if (key.length > MAX_ENTRY_LENGTH / 2) return false;
    const fields = this.#fieldsOf(key, now);
    let stored = JSON.stringify([
      now,
      { ...fields, [name]: typeof value === 'bigint' ? [`${value}`] : value },
    ]);
    const fits = key.length + stored.length <= MAX_ENTRY_LENGTH;
    if (!fits) stored = JSON.stringify([now, { ...fields, [name]: undefined }]);
    // The key is a slice of a whole batch of lines, which it would keep alive.
    const copy = JSON.parse(JSON.stringify(key)) as string;
    this.#change(index, copy, { key: copy, at: now, stored });
    for (let oldest; (oldest = this.#queue[this.#head]); this.#head++) {
      if (this.#entries.get(oldest.key) !== oldest) continue;
      const isOver = this.#entries.size > MAX_KEYS || this.#length > MAX_TOTAL_LENGTH;
      if (!isOver && now - oldest.at <= this.lifeSeconds) break;
      this.#change(index, oldest.key, undefined);
    }
    return fits;
  }

  /** Takes back what the records from this one on have changed. */
  undoFrom(index: number): void {
    for (let undo; (undo = this.#log.at(-1)) && undo.index >= index; this.#log.pop()) {
      if (undo.before) this.#entries.set(undo.key, undo.before);
      else this.#entries.delete(undo.key);
      this.#head = undo.head;
      this.#queue.length = undo.tail;
      this.#length = undo.length;
    }
  }

  /** Keeps what the first so many records of the slice changed. */
  commit(records: number): void {
    this.undoFrom(records);
    // In the order of their last changes, each with whether it was there before the slice.
    const changed = new Map<string, boolean>();
    for (const { key, before } of this.#log.splice(0)) {
      const existed = changed.get(key) ?? before !== undefined;
      changed.delete(key);
      changed.set(key, existed);
    }
    for (const [key, existed] of changed) {
      const entry = this.#entries.get(key);
      if (entry || existed) this.delta?.remember(key, entry?.stored ?? null);
    }
    if (this.#queue.length <= 2 * this.#entries.size) return;
    this.#queue = this.#queue.filter((entry) => this.#entries.get(entry.key) === entry);
    this.#head = 0;
  }

  #fieldsOf(key: string, now: number): Stored[1] {
    const entry = this.#entries.get(key);
    return entry && now - entry.at <= this.lifeSeconds ? (JSON.parse(entry.stored) as Stored)[1] : {};
  }

  #change(index: number, key: string, entry: Entry | undefined): void {
    const before = this.#entries.get(key);
    this.#log.push({ index, key, before, head: this.#head, tail: this.#queue.length, length: this.#length });
    this.#length += lengthOf(entry) - lengthOf(before);
    if (!entry) return void this.#entries.delete(key);
    this.#entries.set(key, entry);
    this.#queue.push(entry);
  }
}

/** Undefined unless `store` could have written it. */
function timeOf(stored: unknown): number | undefined {
  try {
    const [at, fields] = JSON.parse(stored as string) as unknown[];
    const isSound = (value: unknown): boolean =>
      Array.isArray(value) ? /^-?\d+$/.test(String(value[0])) : typeof value !== 'object';
    return typeof at === 'number' && isObject(fields) && Object.values(fields).every(isSound)
      ? at
      : undefined;
  } catch {
    return undefined;
  }
}
