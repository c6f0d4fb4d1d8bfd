import type { Invocation } from '../../config/command.js';
import { formatDuration } from '../../model/duration.js';
import type { Account } from '../../os/accounts.js';
import { failedToStart, type Ending, type StopCause } from '../../process/ending.js';
import { startProcess, type RunningProcess } from '../../process/start.js';
import { LineQueue, type OutputCounts } from '../../queue/line-queue.js';
import { QueueReader } from '../../queue/reader.js';
import { auditEnd, auditStart, type Subject } from '../audit.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Log } from '../log.js';
import type { Run, RunServices } from './run.js';

export interface Launch {
  readonly invocation: Invocation;
  /** The account to run as, or why there is none. */
  readonly account: Account | string;
}

type State = { phase: 'running'; process: RunningProcess } | { phase: 'ended'; ending: Ending };

/** A process started for one client, whose output nobody else sees. */
export class RequestedRun implements Run {
  readonly isShared = false;
  state: State;
  readonly reader: QueueReader;
  /** Settles when the process has ended. */
  readonly ended: Promise<void>;
  readonly #queue: LineQueue;
  #announceEnd!: () => void;
  #stallTimer: NodeJS.Timeout | undefined;
  #auditIsWhole = true;

  /** Starts the command. If it cannot be launched, the run has ended on return. */
  constructor(
    readonly instance: CommandInstance,
    launch: Launch,
    private subject: Subject,
    private readonly services: RunServices,
  ) {
    this.#queue = new LineQueue({
      budget: services.budget,
      overflow: instance.command.overflow,
      partialPmid: services.pmids.partial,
      total: instance.output,
      onFull: (full) => this.#setWaiting(full),
      pull: () => this.state.phase === 'running' && this.state.process.pull(),
    });
    this.reader = new QueueReader(this.#queue, { fromStart: true, nulsPmid: services.pmids.nuls });
    this.ended = new Promise((resolve) => (this.#announceEnd = resolve));
    const started = this.#start(launch);
    if ('state' in started) {
      instance.countOutcome(started);
      this.state = this.#end(started);
    } else {
      instance.countStart();
      this.state = { phase: 'running', process: started };
      this.subject = { ...subject, pid: started.pid };
      this.#audit((log) => auditStart(log, this.subject));
    }
  }

  get output(): OutputCounts {
    return this.#queue.counts;
  }

  noteInterest(): void {
    this.#stallTimer?.refresh();
  }

  stop(cause: StopCause): void {
    if (this.state.phase === 'running') this.state.process.stop(cause);
  }

  cutOff(cause: StopCause): void {
    // A command that has already exited must not look successful to a client that will now miss its last lines.
    if (this.state.phase === 'ended' && this.reader.hasRecords)
      this.state = { phase: 'ended', ending: { ...this.state.ending, ...cause } };
    this.stop(cause);
    this.reader.leave();
  }

  #start({ invocation, account }: Launch): RunningProcess | Ending {
    if (typeof account === 'string') return failedToStart(account);
    const { command } = this.instance;
    return startProcess({
      command,
      invocation,
      account,
      timeoutMs: command.timeoutMs ?? Infinity,
      onOutput: (bytes, stream) => this.#queue.write(this.services.pmids[stream], bytes),
      onEnd: (ending) => {
        this.instance.countEnd(ending);
        this.state = this.#end(ending);
      },
    });
  }

  #setWaiting(waiting: boolean): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    if (this.state.phase === 'ended') return;
    if (!waiting) return this.state.process.resume();
    this.state.process.pause();
    const { stallLimitMs } = this.services;
    const message = `the client fetched nothing for ${formatDuration(stallLimitMs)} while the command waited`;
    this.#stallTimer = setTimeout(() => this.stop({ state: 'stalled', message }), stallLimitMs);
  }

  #end(ending: Ending): State {
    this.#queue.flush();
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    this.#audit((log) => auditEnd(log, this.subject, ending));
    this.reader.end();
    this.#announceEnd();
    const { state, status, message } = ending;
    const note = this.#auditIsWhole ? '' : "; the agent's log could not be written";
    return { phase: 'ended', ending: { state, status, message: message + note } };
  }

  #audit(write: (log: Log) => void): void {
    const { log } = this.services;
    const lostBefore = log.lostLines;
    write(log);
    if (log.lostLines > lostBefore) this.#auditIsWhole = false;
  }
}
