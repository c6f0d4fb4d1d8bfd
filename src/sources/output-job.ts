import { BatchQueue } from '../lines/batch-queue.js';
import type { BatchKind } from '../lines/splitter.js';
import { Commits } from './commits.js';
import type { FeedContext } from './feed.js';
import type { Job, Placement } from './job.js';
import { Outbox } from './outbox.js';
import type { Assignment, Commit } from './worker/protocol.js';

/** Past either, the command waits. More is kept than is unparsed only while a record is open. */
const MAX_UNPARSED_BYTES = 2 * 2 ** 20;
const MAX_KEPT_BYTES = 48 * 2 ** 20;
/** Over the longest record that any rule takes. The rest of such a line is not kept. */
const MAX_LINE_BYTES = 17 * 2 ** 20;

export type Outcome = 'exited' | 'killed';

/** How far a run's output has come, in bytes from its start. */
interface Progress {
  readonly received: number;
  readonly parsed: number;
  readonly state?: unknown;
}

/** Has a worker parse a command's output, which is kept until it is committed: it cannot be had again. */
export class OutputJob implements Job {
  readonly user: string;
  /** Called when `isBehind` may have become false. */
  onProgress = (): void => {};
  readonly #commits: Commits;
  /** Undefined while the command has no metrics. */
  #placement: Placement | undefined;
  #run = 0;
  #progress: Progress = { received: 0, parsed: 0 };
  #kept = new BatchQueue();
  readonly #outbox = new Outbox((kind, parts) => this.#placement?.send({ type: 'output', kind }, parts));
  #longLineBytes = 0;
  #ending: { readonly outcome: Outcome; readonly resolve: () => void } | undefined;

  constructor(private readonly context: FeedContext) {
    this.user = context.command.user;
    this.#commits = new Commits(context, (order) => this.#placement?.send(order));
    context.signal.addEventListener('abort', () => this.reviewRules());
    this.reviewRules();
  }

  get hasOutput(): boolean {
    return this.#progress.received > 0;
  }

  get unparsedBytes(): number {
    return this.#placement ? this.#progress.received - this.#progress.parsed : 0;
  }

  get isBehind(): boolean {
    return (
      this.unparsedBytes > MAX_UNPARSED_BYTES || (this.unparsedBytes > 0 && this.#kept.size > MAX_KEPT_BYTES)
    );
  }

  /** Goes on under the rules as they are now. Once the feed has been stopped, nothing more is counted. */
  reviewRules(): void {
    const { workers, signal } = this.context;
    if (this.context.spec() && !signal.aborted) {
      if (this.#placement) this.#placement.restart();
      else this.#placement = workers.place(this);
      return;
    }
    this.#placement?.remove();
    this.#placement = undefined;
    this.#outbox.clear();
    this.#kept = new BatchQueue();
    this.#progress = { ...this.#progress, state: undefined };
    this.onProgress();
    if (this.#ending) this.#endAlone();
  }

  push(bytes: Buffer, kind: BatchKind): void {
    this.#longLineBytes = kind === 'piece' ? this.#longLineBytes + bytes.length : 0;
    if (this.#longLineBytes > MAX_LINE_BYTES) return;
    this.#progress = { ...this.#progress, received: this.#progress.received + bytes.length };
    if (!this.#placement) return;
    this.#outbox.add(this.#kept.add(bytes, kind), kind);
    // The worker would take a wait here for the silence that ends a record.
    if (this.context.spec()?.multiline) this.#outbox.flush();
  }

  /** Settles when all of the run has been counted. */
  endRun(outcome: Outcome): Promise<void> {
    return new Promise((resolve) => {
      this.#ending = { outcome, resolve };
      this.#outbox.flush();
      // A run that printed nothing need not wait for a worker, which may be unable to start for the same reason.
      if (this.#placement && this.hasOutput) this.#placement.send({ type: 'end of run' });
      else this.#endAlone();
    });
  }

  explain(): void {
    this.#placement?.send({ type: 'explain' });
  }

  mount(): undefined {
    return undefined;
  }

  assignment(): Assignment {
    const { received, state } = this.#progress;
    const offset = received - this.#kept.size;
    this.#progress = { received, state, parsed: offset };
    return {
      ...this.#commits.rules(),
      work: { kind: 'output', run: this.#run, offset, state },
      isWatched: false,
    };
  }

  onStart(): void {
    this.#outbox.clear();
    for (const { bytes, kind } of this.#kept.batches) this.#outbox.add(bytes, kind);
    this.#outbox.flush();
    if (this.#ending) this.#placement?.send({ type: 'end of run' });
  }

  onCommit(commit: Commit, _bytes: Buffer, isCurrent: () => boolean): Promise<void> {
    const { output, follow } = commit;
    if (
      follow ||
      (output && output.parsed > this.#progress.received) ||
      (output?.hasEnded && !this.#ending)
    ) {
      throw new Error('it tells of output that it was not sent');
    }
    return this.#commits.apply(commit, isCurrent, () => {
      if (!output) return;
      const { received } = this.#progress;
      this.#kept.take(output.counted - (received - this.#kept.size));
      this.#progress = { received, parsed: output.parsed, state: output.state };
      if (output.hasEnded && this.#ending) {
        this.context.state.store.endRun(this.#ending.outcome);
        this.#ending.resolve();
        this.#run++;
        this.#forgetRun();
      }
      this.onProgress();
    });
  }

  onTrouble(message: string | undefined): void {
    this.#commits.noteTrouble(message && `its output cannot be counted: ${message}`);
  }

  #endAlone(): void {
    const { outcome = 'killed', resolve } = this.#ending ?? {};
    const { state } = this.context;
    this.#forgetRun();
    void state.commit(() => void state.store.endRun(outcome), !this.context.spec()).then(resolve);
  }

  #forgetRun(): void {
    this.#ending = undefined;
    this.#progress = { received: 0, parsed: 0 };
    this.#kept = new BatchQueue();
    this.#longLineBytes = 0;
  }
}
