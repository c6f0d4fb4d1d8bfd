import type { ByteWriter } from '../wire/byte-writer.js';
import type { Budget, Holder, Overflow } from './budget.js';
import { packLines, recordBytes, type Batch } from './pack-lines.js';
import type { Page } from './page.js';

/** A place in the stream of all records ever added. */
export interface Position {
  records: number;
  bytes: number;
}

/** What one reply has been given so far. */
export interface Delivery {
  readonly out: ByteWriter;
  /** No page is started past this offset, or this many records. */
  readonly maxOffset: number;
  readonly maxRecords: number;
  records: number;
  lastRecordAt: number | undefined;
}

export function hasRoom({ out, maxOffset, records, maxRecords }: Delivery): boolean {
  return out.length < maxOffset && records < maxRecords;
}

/** The records that some reader has yet to fetch, oldest first. */
export class Ring implements Holder {
  readonly #start: Position = { records: 0, bytes: 0 };
  readonly #end: Position = { records: 0, bytes: 0 };
  #head: Page | undefined;
  #tail: Page | undefined;

  constructor(
    private readonly budget: Budget,
    readonly overflow: Overflow,
  ) {}

  get heldBytes(): number {
    return this.#end.bytes - this.#start.bytes;
  }

  get end(): Readonly<Position> {
    return this.#end;
  }

  /** Adds lines while the budget allows, and returns the offset of the first one left. A dropping ring takes all. */
  add(batch: Batch, from: number): number {
    while (from < batch.bytes.length) {
      const needed = recordBytes(batch, from);
      const allowance = this.budget.allowance(this);
      if (needed <= allowance) {
        const room = Math.min(allowance, Math.max(needed, this.budget.pages.pageBytes));
        this.budget.makeRoom(room);
        from = this.#addPage(batch, from, needed, room);
      } else if (this.overflow === 'drop') from = this.#dropLine(batch, from);
      else break;
    }
    return from;
  }

  /** Adds one page outside the budget, for a caller that copies it into a reply before anything else runs. */
  addPassing(batch: Batch, from: number): number {
    return this.#addPage(batch, from, recordBytes(batch, from), Infinity);
  }

  /** Moves a position that has fallen off the ring to its start, and returns how many records it missed. */
  catchUp(position: Position): number {
    const missed = Math.max(0, this.#start.records - position.records);
    if (missed > 0) Object.assign(position, this.#start);
    return missed;
  }

  /** Copies the records after a position into a reply, and moves the position past them. */
  copy(position: Position, delivery: Delivery): void {
    const { out } = delivery;
    let { bytes: pageStart, records } = this.#start;
    for (let page = this.#head; page && hasRoom(delivery); pageStart += page.length, page = page.next) {
      records += page.records;
      if (records <= position.records) continue;
      out.bytes(page.bytes.subarray(position.bytes - pageStart, page.length));
      delivery.records += records - position.records;
      delivery.lastRecordAt = out.length - page.length + page.lastRecordAt;
      position.records = records;
      position.bytes = pageStart + page.length;
    }
  }

  /** Frees the pages that lie wholly before a record. */
  releaseBefore(record: number): void {
    while (this.#head && this.#start.records + this.#head.records <= record) this.dropOldestPage();
  }

  dropOldestPage(): void {
    const page = this.#head;
    if (!page) return;
    this.#head = page.next;
    if (!page.next) this.#tail = undefined;
    this.#start.records += page.records;
    this.#start.bytes += page.length;
    this.budget.account(this, -page.length);
    this.budget.pages.give(page);
  }

  #addPage(batch: Batch, from: number, needed: number, room: number): number {
    const page = this.#pageWithRoom(needed);
    const { length, records } = page;
    const reached = packLines(batch, from, page, Math.min(room, page.room));
    this.#end.records += page.records - records;
    this.#end.bytes += page.length - length;
    this.budget.account(this, page.length - length);
    return reached;
  }

  #pageWithRoom(needed: number): Page {
    if (this.#tail && this.#tail.room >= needed) return this.#tail;
    const page = this.budget.pages.take(needed);
    if (this.#tail) this.#tail.next = page;
    else this.#head = page;
    return (this.#tail = page);
  }

  /** A record larger than all the memory left pushes out everything before it, and then goes too. */
  #dropLine(batch: Batch, from: number): number {
    this.releaseBefore(Infinity);
    this.#start.records = ++this.#end.records;
    return batch.bytes.indexOf('\n', from) + 1;
  }
}
