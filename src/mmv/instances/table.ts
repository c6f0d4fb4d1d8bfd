import { NO_INSTANCE } from '../../model/ids.js';
import type { Instance } from '../../model/metric.js';
import type { IndomPlace } from '../encode.js';
import { entryBytes, INSTANCE, LITTLE_ENDIAN, readText, STRING_BYTES } from '../format.js';

/** A file that has room for instances is of format 2 or later. */
const ENTRY_WORDS = entryBytes(2).instances / 4;
const ID = INSTANCE.id / 4;
/** The low word of the name's offset, which is all of it. */
const NAME = INSTANCE.name / 4 + (LITTLE_ENDIAN ? 0 : 1);
/** A word of the entry that the format leaves unused. */
const UNUSED = ID - 1;

/**
 * The entries of an instance domain that has room, changed in place while the agent reads them.
 *
 * The agent lists the first `count` entries, and finds a value by the id in the entry that the value points to. So
 * there are two sets of entries. An *owner* has a fixed position, like its name and its values, and is vacant while it
 * has no id. The *list* holds a copy of each owner, with the vacant ones last. Only copies move, so no value does.
 *
 * The buckets of one histogram come and go together, so an index or a position stands for `width` entries.
 */
export class InstanceTable {
  private readonly bytes: Buffer;
  private readonly words: Int32Array;

  constructor(
    memory: ArrayBuffer,
    private readonly place: IndomPlace,
    private readonly width: number,
  ) {
    this.bytes = Buffer.from(memory);
    this.words = new Int32Array(memory);
  }

  get count(): number {
    return Atomics.load(this.words, this.place.countAt / 4) / this.width;
  }

  /** How many there have been. While this stays the same, the list has only grown. */
  get removals(): number {
    return Atomics.load(this.words, this.owner(0) + UNUSED);
  }

  positionAt(index: number): number {
    return (this.words[this.listed(index) + NAME]! - this.place.namesAt) / STRING_BYTES / this.width;
  }

  nameAt(index: number): string {
    return readText(this.bytes, this.words[this.listed(index) + NAME]!, STRING_BYTES);
  }

  /** Puts the instances in the position that the list has at `vacant`, and moves that entry to `index`, the list's end. */
  add(index: number, vacant: number, instances: readonly Instance[]): void {
    this.swap(index, vacant);
    const position = this.positionAt(index);
    instances.forEach(({ id, name }, part) => {
      const listed = this.listed(index, part);
      this.bytes.write(`${name}\0`, this.words[listed + NAME]!);
      this.words[listed + ID] = this.words[this.owner(position, part) + ID] = id;
    });
    this.setCount(index + 1);
  }

  /** Removes the entry at `index`, and moves the list's last entry there. Returns the removed ids. */
  remove(index: number, last: number): number[] {
    const position = this.positionAt(index);
    Atomics.add(this.words, this.owner(0) + UNUSED, 1);
    this.setCount(last);
    this.swap(index, last);
    return Array.from({ length: this.width }, (_, part) =>
      Atomics.exchange(this.words, this.owner(position, part) + ID, NO_INSTANCE),
    );
  }

  private setCount(count: number): void {
    Atomics.store(this.words, this.place.countAt / 4, count * this.width);
  }

  private swap(first: number, second: number): void {
    for (let part = 0; part < this.width; part++) {
      const [a, b] = [this.listed(first, part), this.listed(second, part)];
      const entry = this.words.slice(a, a + ENTRY_WORDS);
      this.words.copyWithin(a, b, b + ENTRY_WORDS).set(entry, b);
    }
  }

  private listed(index: number, part = 0): number {
    return this.place.listAt / 4 + (index * this.width + part) * ENTRY_WORDS;
  }

  private owner(position: number, part = 0): number {
    return this.place.ownersAt / 4 + (position * this.width + part) * ENTRY_WORDS;
  }
}
