import { LineSplitter, NEWLINE, type BatchKind } from '../lines/splitter.js';
import { ByteWriter } from '../wire/byte-writer.js';
import type { Budget, Overflow } from './budget.js';
import type { StampedLines } from './record.js';
import { Ring, hasRoom, type Delivery, type RingOffset } from './ring.js';

/** Adds up what passes through a queue. */
export class OutputCounts {
  lines = 0;
  /** Each line's length plus one. */
  bytes = 0;
  /** Lines too long for one record. */
  split = 0;
  /** Records that readers were told they had missed. */
  missed = 0;
}

export interface QueueOptions {
  readonly budget: Budget;
  readonly overflow: Overflow;
  /** The PMID of the parameter that marks a record which no newline ended. */
  readonly partialPmid: number;
  /** Counted here too: a total over several queues. */
  readonly total: OutputCounts;
  /** Whether the writer should hold off. Called when that changes, and only if `overflow` is `wait`. */
  onFull?(full: boolean): void;
  /** Asks the writer to `write` some of its waiting output now. Says whether more may be waiting. */
  pull?(): boolean;
}

const ONE_NEWLINE = Buffer.of(NEWLINE);

/** Turns a command's output into event records, and holds them for its readers. */
export class LineQueue {
  readonly counts = new OutputCounts();
  readonly ring: Ring;
  readonly #readers = new Set<RingOffset>();
  readonly #splitters = new Map<number, LineSplitter>();
  /** What had already been read when the share ran out. */
  #backlog: StampedLines[] = [];
  /** Holds the backlog's bytes. A fresh buffer for each fetch of a flood would keep the garbage collector busy. */
  #backlogBytes: ByteWriter | undefined;

  constructor(private readonly options: QueueOptions) {
    this.ring = new Ring(options.budget, options.overflow);
  }

  get readerCount(): number {
    return this.#readers.size;
  }

  /** Takes bytes of the stream whose lines go in the parameter `pmid`. They need last only for the call. */
  write(pmid: number, bytes: Buffer): void {
    const splitter =
      this.#splitters.get(pmid) ??
      new LineSplitter((cut, kind) => this.#take(pmid, cut, kind), this.options.budget.maxLineBytes);
    this.#splitters.set(pmid, splitter);
    splitter.push(bytes);
  }

  /** Queues any unterminated last lines. */
  flush(): void {
    for (const splitter of this.#splitters.values()) splitter.end();
    this.#splitters.clear();
  }

  /** A new reader's offset: it gets what comes from now on. */
  join(): RingOffset {
    const offset = { ...this.ring.end };
    this.#readers.add(offset);
    return offset;
  }

  leave(offset: RingOffset): void {
    this.#readers.delete(offset);
    this.#releaseFetched();
    if (this.#readers.size > 0) return;
    this.#setBacklog([]);
    this.#backlogBytes = undefined;
  }

  hasMoreFor(offset: RingOffset): boolean {
    return offset.records < this.ring.end.records || this.#backlog.length > 0;
  }

  /** How many records were dropped before this reader could fetch them. */
  takeMissed(offset: RingOffset): number {
    const missed = this.ring.catchUp(offset);
    this.#count('missed', missed);
    return missed;
  }

  /** Fills a reply. A writer that had to wait is read on into it, so the size of its share does not set its pace. */
  deliver(offset: RingOffset, delivery: Delivery): void {
    let hasMore = this.#backlog.length > 0;
    this.#deliverHeld(offset, delivery);
    while (hasMore && hasRoom(delivery)) {
      hasMore = this.options.pull?.() ?? false;
      this.#deliverHeld(offset, delivery);
    }
  }

  /** Copies the ring's records, then the lines that did not fit in it, so a run moves on even with no memory to spare. */
  #deliverHeld(offset: RingOffset, delivery: Delivery): void {
    const copy = (): void => {
      this.ring.copy(offset, delivery);
      this.#releaseFetched();
    };
    copy();
    const left: StampedLines[] = [];
    for (const lines of this.#backlog) {
      let from = 0;
      for (; from < lines.bytes.length && hasRoom(delivery); copy()) from = this.ring.addPassing(lines, from);
      if (left.length === 0) from = this.ring.add(lines, from);
      if (from < lines.bytes.length) left.push({ ...lines, bytes: lines.bytes.subarray(from) });
    }
    this.#setBacklog(left);
  }

  #take(pmid: number, raw: Buffer, kind: BatchKind): void {
    const unterminated = kind === 'piece' || kind === 'tail';
    const bytes = unterminated ? Buffer.concat([raw, ONE_NEWLINE]) : raw;
    const markerPmid = unterminated ? this.options.partialPmid : undefined;
    const records = this.#enqueue({
      bytes,
      hasNuls: bytes.includes(0),
      pmid,
      markerPmid,
      readAtMs: Date.now(),
    });
    this.#count('lines', kind === 'piece' ? 0 : records);
    this.#count('bytes', raw.length + (kind === 'tail' ? 1 : 0));
    if (kind === 'piece' && !this.#splitters.get(pmid)?.inLongLine) this.#count('split', 1);
  }

  /** Returns how many lines there are. */
  #enqueue(lines: StampedLines): number {
    if (this.#readers.size === 0) return countLines(lines.bytes);
    const before = this.ring.end.records;
    const left = lines.bytes.subarray(this.#backlog.length > 0 ? 0 : this.ring.add(lines, 0));
    if (left.length > 0) this.#setBacklog([...this.#backlog, { ...lines, bytes: this.#keep(left) }]);
    return this.ring.end.records - before + countLines(left);
  }

  #keep(bytes: Buffer): Buffer {
    const kept = (this.#backlogBytes ??= new ByteWriter());
    if (this.#backlog.length === 0) kept.length = 0;
    return kept.bytes(bytes).written().subarray(-bytes.length);
  }

  #setBacklog(backlog: StampedLines[]): void {
    const changed = backlog.length > 0 !== this.#backlog.length > 0;
    this.#backlog = backlog;
    if (changed) this.options.onFull?.(backlog.length > 0);
  }

  #releaseFetched(): void {
    let slowest = Infinity;
    for (const { records } of this.#readers) slowest = Math.min(slowest, records);
    this.ring.releaseBefore(slowest);
  }

  #count(field: keyof OutputCounts, amount: number): void {
    this.counts[field] += amount;
    this.options.total[field] += amount;
  }
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
