import type { Invocation } from '../config/command.js';
import { formatDuration } from '../model/duration.js';
import type { Account } from '../os/accounts.js';
import type { Budget } from '../queue/budget.js';
import { LineQueue, type Tally } from '../queue/line-queue.js';
import { QueueReader } from '../queue/reader.js';
import type { Ending, StopCause } from '../process/ending.js';
import { startProcess, type RunningProcess } from '../process/start.js';
import { auditEnd, auditStart, type Subject } from './audit.js';
import type { Log } from './log.js';
import type { Entry } from './registry.js';
import type { LinePmids, Run } from './run.js';

export interface RunServices {
  readonly budget: Budget;
  readonly pmids: LinePmids;
  readonly log: Log;
  readonly stallLimitMs: number;
}

/** A process started for one client, whose output nobody else sees. */
export class RequestedRun implements Run {
  readonly isShared = false;
  readonly wasStored = true;
  readonly reader: QueueReader;
  ending: Ending | undefined;
  /** Settles when the process has ended. */
  readonly ended: Promise<void>;
  readonly #queue: LineQueue;
  #announceEnd!: () => void;
  #process: RunningProcess | undefined;
  #stallTimer: NodeJS.Timeout | undefined;
  #auditIsWhole = true;

  constructor(
    readonly entry: Entry,
    private subject: Subject,
    private readonly services: RunServices,
  ) {
    this.#queue = new LineQueue({
      budget: services.budget,
      overflow: entry.command.overflow,
      partialPmid: services.pmids.partial,
      total: entry.output,
      onFull: (full) => this.#setWaiting(full),
    });
    this.reader = new QueueReader(this.#queue, { fromStart: true });
    this.ended = new Promise((resolve) => (this.#announceEnd = resolve));
  }

  get output(): Tally {
    return this.#queue.tally;
  }

  /** If it cannot be launched, `ending` is set on return. */
  start(invocation: Invocation, account: Account): void {
    const { command } = this.entry;
    const started = startProcess({
      command,
      invocation,
      account,
      timeoutMs: command.timeoutMs ?? Infinity,
      onOutput: (bytes, stream) => this.#queue.write(this.services.pmids[stream], bytes),
      onEnd: (ending) => this.#finish(ending),
    });
    if ('state' in started) return this.failToStart(started);
    this.#process = started;
    this.subject = { ...this.subject, pid: started.pid };
    this.entry.countStart();
    this.#audit((log) => auditStart(log, this.subject));
  }

  failToStart(ending: Ending): void {
    this.#finish(ending);
  }

  noteInterest(): void {
    this.#stallTimer?.refresh();
  }

  stop(cause: StopCause): void {
    this.#process?.stop(cause);
  }

  cutOff(cause: StopCause): void {
    // A command that has already exited must not look successful to a client that will now miss its last lines.
    if (this.ending && this.reader.hasRecords) this.ending = { ...this.ending, ...cause };
    this.stop(cause);
    this.reader.leave();
  }

  #setWaiting(waiting: boolean): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    if (!waiting) return this.#process?.resume();
    this.#process?.pause();
    const { stallLimitMs } = this.services;
    const message = `the client fetched nothing for ${formatDuration(stallLimitMs)} while the command waited`;
    if (!this.ending)
      this.#stallTimer = setTimeout(() => this.stop({ state: 'stalled', message }), stallLimitMs);
  }

  #finish(ending: Ending): void {
    this.#queue.flush();
    this.#setWaiting(false);
    if (this.#process) this.entry.countEnd(ending);
    else this.entry.countOutcome(ending);
    this.#process = undefined;
    this.#audit((log) => auditEnd(log, this.subject, ending));
    const note = this.#auditIsWhole ? '' : "; the agent's log could not be written";
    this.ending = { state: ending.state, status: ending.status, message: ending.message + note };
    this.reader.end();
    this.#announceEnd();
  }

  #audit(write: (log: Log) => void): void {
    const { log } = this.services;
    const lostBefore = log.lostLines;
    write(log);
    if (log.lostLines > lostBefore) this.#auditIsWhole = false;
  }
}
