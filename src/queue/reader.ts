import { EVENT_FLAGS } from '../model/events.js';
import { stampFromMs } from '../model/stamp.js';
import type { ByteWriter } from '../wire/byte-writer.js';
import { writeEventRecord } from '../wire/encode-values.js';
import type { LineQueue } from './line-queue.js';
import { FLAGS_AT } from './record.js';
import type { Delivery, RingOffset } from './ring.js';

/** A reply's size. Each command may fill half of the room that is left, so a busy one cannot crowd out the next. */
const REPLY_BYTES = 8 * 2 ** 20;
/** pmval's time grows with the square of an array's records. Only a queue that waits can hold some back at no loss. */
const RECORDS_PER_VALUE = 10_000;
const MAX_MISSED_PER_RECORD = 2 ** 31 - 1;

/** One client's place in a queue. It puts START and END on the records as they leave. */
export class QueueReader {
  readonly #nulsPmid: number;
  #offset: RingOffset | undefined;
  #startOwed: boolean;
  #endedAtMs: number | undefined;
  #finished = false;

  /** A reader that joins a source under way gets no START. */
  constructor(
    readonly queue: LineQueue,
    { fromStart, nulsPmid }: { fromStart: boolean; nulsPmid: number },
  ) {
    this.#nulsPmid = nulsPmid;
    this.#offset = queue.join();
    this.#startOwed = fromStart;
  }

  /** Whether END has been fetched. */
  get finished(): boolean {
    return this.#finished;
  }

  /** Whether it holds no place in the queue any more. */
  get hasLeft(): boolean {
    return this.#offset === undefined;
  }

  get hasRecords(): boolean {
    return this.#hasLines() || (this.#endedAtMs !== undefined && !this.#finished);
  }

  /** END follows what is queued. */
  end(): void {
    this.#endedAtMs ??= Date.now();
  }

  /** Gives up what is queued, and what is yet to come. Only END is left to fetch. */
  leave(): void {
    if (this.#offset) this.queue.leave(this.#offset);
    this.#offset = undefined;
  }

  /** Appends whole records, and returns how many. */
  writeRecords(out: ByteWriter, marksNuls = false): number {
    const nulsPmid = marksNuls ? this.#nulsPmid : undefined;
    const maxRecords = this.queue.ring.overflow === 'wait' ? RECORDS_PER_VALUE : Infinity;
    const maxBytes = out.length + (REPLY_BYTES - out.length) / 2;
    const delivery: Delivery = { out, maxBytes, maxRecords, nulsPmid, records: 0, lastRecordAt: undefined };
    if (this.#offset) writeMissed(this.queue.takeMissed(this.#offset), delivery);
    const firstRecordAt = out.length;
    if (this.#offset) this.queue.deliver(this.#offset, delivery);
    if (this.#endedAtMs !== undefined && !this.#finished && !this.#hasLines())
      this.#writeEnd(delivery, this.#endedAtMs);
    if (this.#startOwed && out.length > firstRecordAt) {
      addFlag(out, firstRecordAt, EVENT_FLAGS.start);
      this.#startOwed = false;
    }
    return delivery.records;
  }

  #hasLines(): boolean {
    return this.#offset !== undefined && this.queue.hasMoreFor(this.#offset);
  }

  #writeEnd(delivery: Delivery, endedAtMs: number): void {
    if (delivery.lastRecordAt === undefined) {
      writeEventRecord(delivery.out, {
        stamp: stampFromMs(endedAtMs),
        flags: EVENT_FLAGS.end,
        parameters: [],
      });
      delivery.records++;
    } else addFlag(delivery.out, delivery.lastRecordAt, EVENT_FLAGS.end);
    this.#finished = true;
    this.leave();
  }
}

function writeMissed(count: number, delivery: Delivery): void {
  for (let left = count; left > 0; left -= MAX_MISSED_PER_RECORD, delivery.records++) {
    writeEventRecord(delivery.out, {
      stamp: stampFromMs(Date.now()),
      missed: Math.min(left, MAX_MISSED_PER_RECORD),
    });
  }
}

/** START and END each take the place of POINT. */
function addFlag(out: ByteWriter, recordAt: number, flag: number): void {
  out.setWord(recordAt + FLAGS_AT, (out.view.getInt32(recordAt + FLAGS_AT) & ~EVENT_FLAGS.point) | flag);
}
