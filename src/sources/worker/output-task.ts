import { isDeepStrictEqual } from 'node:util';
import type { Sink } from '../../follow/sink.js';
import { Rest } from '../../os/rest.js';
import type { Commit, Order, OutputWork } from './protocol.js';
import { Task, type Progress, type StartOrder } from './task.js';

/** The command waits once a few times this is unparsed, so the agent must hear of progress sooner. */
const COMMIT_BYTES = 512 * 1024;

/** Parses what a command prints, run after run. The agent sends nothing of a run until the one before has been committed. */
export class OutputTask extends Task {
  #start: OutputWork;
  #sink: Sink;
  /** The size of the run's output so far. */
  #received: number;
  #hasEnded = false;
  #isDue = false;
  #progress: NonNullable<Commit['output']>;
  #committed: Commit['output'];
  readonly #rest = new Rest();

  constructor(order: StartOrder, work: OutputWork) {
    super(order);
    this.#start = work;
    this.#sink = this.#open();
    this.#received = work.offset;
    this.#committed = this.#progress = {
      parsed: work.offset,
      counted: work.offset,
      state: work.state,
      hasEnded: false,
    };
  }

  protected take(order: Order, bytes: Buffer): void {
    if (order.type === 'output') {
      this.#sink.push(bytes, order.kind);
      this.#received += bytes.length;
    } else if (order.type === 'end of run') this.#hasEnded = true;
    this.wake();
  }

  protected async run(): Promise<never> {
    for (;;) {
      const isSilence = !this.#isDue && !(await this.#rest.for(this.#sink.recordTimeoutMs));
      await this.turn();
      this.#isDue = false;
      const hasEnded = this.#hasEnded;
      await this.#count();
      if (hasEnded || (isSilence && !this.#isDue)) {
        this.#sink.endRecord();
        await this.#count();
      }
      if (hasEnded) this.#endRun();
    }
  }

  protected wake(): void {
    this.#isDue = true;
    this.#rest.wake();
  }

  protected takeProgress(): Progress | undefined {
    if (isDeepStrictEqual(this.#progress, this.#committed)) return undefined;
    return { output: (this.#committed = this.#progress) };
  }

  #count(): Promise<void> {
    return this.#sink.drain((counted, state) => {
      const parsed = this.#received - this.#sink.pendingBytes;
      this.#progress = { parsed, counted: this.#start.offset + counted, state, hasEnded: false };
      if (parsed - (this.#committed?.parsed ?? 0) >= COMMIT_BYTES) this.commit('now');
    });
  }

  #endRun(): void {
    this.#progress = { ...this.#progress, hasEnded: true };
    this.commit('now');
    this.#start = { kind: 'output', run: this.#start.run + 1, offset: 0, state: undefined };
    this.#sink = this.#open();
    this.#received = 0;
    this.#hasEnded = false;
    this.#committed = this.#progress = { parsed: 0, counted: 0, hasEnded: false };
  }

  #open(): Sink {
    const { run, offset, state } = this.#start;
    return this.openSink({ id: run, offset, midway: offset > 0, state });
  }
}
