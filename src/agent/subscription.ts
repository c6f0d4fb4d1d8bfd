import type { LineQueue, Tally } from '../queue/line-queue.js';
import { QueueReader } from '../queue/reader.js';
import { NEVER_RAN_STATUS, type Ending, type StopCause } from '../process/ending.js';
import { auditEnd, auditStart, type Subject } from './audit.js';
import type { Log } from './log.js';
import type { Entry } from './registry.js';
import type { Run } from './run.js';

/** One client's place in an always-on source's stream. */
export class Subscription implements Run {
  readonly isShared = true;
  readonly reader: QueueReader;
  ending: Ending | undefined;
  readonly #before: Pick<Tally, 'lines' | 'bytes'>;
  #subject: Subject | undefined;
  #atEnd: Pick<Tally, 'lines' | 'bytes'> | undefined;

  constructor(
    readonly entry: Entry,
    private readonly queue: LineQueue,
    private readonly log: Log,
  ) {
    this.reader = new QueueReader(queue, { fromStart: false });
    this.#before = { ...queue.tally };
  }

  get wasStored(): boolean {
    return this.#subject !== undefined;
  }

  /** A store is audited. A fetch alone is not, since every pmproxy scrape makes one. */
  auditAs(subject: Subject): void {
    this.#subject = subject;
    auditStart(this.log, subject);
  }

  get output(): Pick<Tally, 'lines' | 'bytes'> {
    const { lines, bytes } = this.#atEnd ?? this.queue.tally;
    return { lines: lines - this.#before.lines, bytes: bytes - this.#before.bytes };
  }

  noteInterest(): void {
    // The source never waits, so a reader cannot stall it.
  }

  stop(cause: StopCause): void {
    if (this.ending) return;
    this.ending = { ...cause, status: cause.state === 'stopped' ? 0 : NEVER_RAN_STATUS };
    this.#atEnd = { ...this.queue.tally };
    this.reader.end();
    if (this.#subject) auditEnd(this.log, this.#subject, this.ending);
  }

  cutOff(cause: StopCause): void {
    this.stop(cause);
    this.reader.leave();
  }
}
