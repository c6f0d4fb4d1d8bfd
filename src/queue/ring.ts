import type { ByteWriter } from '../wire/byte-writer.js';
import type { Budget, Holder, Overflow } from './budget.js';
import { copyEscaped } from './escape-nuls.js';
import { packLines } from './pack-lines.js';
import type { Page } from './page.js';
import { recordBytes, type StampedLines } from './record.js';

/** How far into all the records ever added a reader has got. */
export interface RingOffset {
  records: number;
  bytes: number;
}

/** What one reply has been given so far. */
export interface Delivery {
  readonly out: ByteWriter;
  /** No page is started past this length of reply, or this many records. */
  readonly maxBytes: number;
  readonly maxRecords: number;
  /** The parameter that marks NULs, if the client has asked for it. */
  readonly nulsPmid: number | undefined;
  records: number;
  lastRecordAt: number | undefined;
}

export function hasRoom({ out, maxBytes, records, maxRecords }: Delivery): boolean {
  return out.length < maxBytes && records < maxRecords;
}

/** The records that some reader has yet to fetch, oldest first. */
export class Ring implements Holder {
  readonly #start: RingOffset = { records: 0, bytes: 0 };
  readonly #end: RingOffset = { records: 0, bytes: 0 };
  #head: Page | undefined;
  #tail: Page | undefined;

  constructor(
    private readonly budget: Budget,
    readonly overflow: Overflow,
  ) {}

  get heldBytes(): number {
    return this.#end.bytes - this.#start.bytes;
  }

  get end(): Readonly<RingOffset> {
    return this.#end;
  }

  /** Adds lines while the budget allows, and returns where the first one left starts. A dropping ring takes all. */
  add(lines: StampedLines, from: number): number {
    while (from < lines.bytes.length) {
      const needed = recordBytes(lines, from);
      const allowance = this.budget.allowance(this);
      if (needed <= allowance) {
        const room = Math.min(allowance, Math.max(needed, this.budget.pages.pageBytes));
        this.budget.makeRoom(room);
        from = this.#addPage(lines, from, needed, room);
      } else if (this.overflow === 'drop') from = this.#dropLine(lines, from);
      else break;
    }
    return from;
  }

  /** Adds one page outside the budget, for a caller that copies it into a reply before anything else runs. */
  addPassing(lines: StampedLines, from: number): number {
    return this.#addPage(lines, from, recordBytes(lines, from), Infinity);
  }

  /** Moves an offset that has fallen off the ring to its start, and returns how many records it missed. */
  catchUp(offset: RingOffset): number {
    const missed = Math.max(0, this.#start.records - offset.records);
    if (missed > 0) Object.assign(offset, this.#start);
    return missed;
  }

  /** Copies the records after an offset into a reply, and moves the offset past them. */
  copy(offset: RingOffset, delivery: Delivery): void {
    const { out } = delivery;
    let { bytes: pageStart, records } = this.#start;
    for (let page = this.#head; page && hasRoom(delivery); pageStart += page.length, page = page.next) {
      records += page.records;
      if (records <= offset.records) continue;
      const from = offset.bytes - pageStart;
      if (page.hasNuls) delivery.lastRecordAt = copyEscaped(page, from, out, delivery.nulsPmid);
      else {
        out.bytes(page.bytes.subarray(from, page.length));
        delivery.lastRecordAt = out.length - page.length + page.lastRecordAt;
      }
      delivery.records += records - offset.records;
      offset.records = records;
      offset.bytes = pageStart + page.length;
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

  #addPage(lines: StampedLines, from: number, needed: number, room: number): number {
    const page = this.#pageWithRoom(needed);
    const { length, records } = page;
    const reached = packLines(lines, from, page, Math.min(room, page.room));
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
  #dropLine(lines: StampedLines, from: number): number {
    this.releaseBefore(Infinity);
    this.#start.records = ++this.#end.records;
    return lines.bytes.indexOf('\n', from) + 1;
  }
}
