import { NEVER_RAN_STATUS, type StopCause } from '../../process/ending.js';
import type { LineQueue, OutputCounts } from '../../queue/line-queue.js';
import { QueueReader } from '../../queue/reader.js';
import { auditEnd, auditStart, type Subject } from '../audit.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Run, RunServices, RunState } from './run.js';

/** One client's place in an always-on source's queue. */
export class Subscription implements Run {
  readonly isShared = true;
  readonly reader: QueueReader;
  state: RunState = { phase: 'listening' };
  readonly #before: Pick<OutputCounts, 'lines' | 'bytes'>;
  #subject: Subject | undefined;
  #atEnd: Pick<OutputCounts, 'lines' | 'bytes'> | undefined;

  constructor(
    readonly instance: CommandInstance,
    private readonly queue: LineQueue,
    private readonly services: RunServices,
  ) {
    this.reader = new QueueReader(queue, { fromStart: false, nulsPmid: services.pmids.nuls });
    this.#before = { ...queue.counts };
  }

  /** A store is audited. A fetch alone is not, since every pmproxy scrape makes one. */
  auditAs(subject: Subject): void {
    this.state = { phase: 'running' };
    this.#subject = subject;
    auditStart(this.services.log, subject);
  }

  get output(): Pick<OutputCounts, 'lines' | 'bytes'> {
    const { lines, bytes } = this.#atEnd ?? this.queue.counts;
    return { lines: lines - this.#before.lines, bytes: bytes - this.#before.bytes };
  }

  noteInterest(): void {
    // The source never waits, so a reader cannot stall it.
  }

  stop(cause: StopCause): void {
    if (this.state.phase === 'ended') return;
    const ending = { ...cause, status: cause.state === 'stopped' ? 0 : NEVER_RAN_STATUS };
    this.state = { phase: 'ended', ending };
    this.#atEnd = { ...this.queue.counts };
    this.reader.end();
    if (this.#subject) auditEnd(this.services.log, this.#subject, ending);
  }

  cutOff(cause: StopCause): void {
    this.stop(cause);
    this.reader.leave();
  }
}
