import { Diagnosis } from '../../extract/diagnosis.js';
import type { Pace } from '../../extract/input.js';
import { Parser } from '../../extract/parser.js';
import type { Host, Notice, Sink, SinkOpening } from '../../follow/sink.js';
import { nextTurn } from '../../os/turns.js';
import { threadCpuMs } from '../../os/thread-time.js';
import type { Delta } from '../../series/delta.js';
import { leaveBreadcrumb, type Passage } from './breadcrumb.js';
import { MAX_CHANGES, deltaCodec, type DeltaCodec } from './delta-codec.js';
import { COMMIT_MS, MAX_NOTICES, type Commit, type Order } from './protocol.js';
import { TOO_LARGE, sendReport } from './reports.js';

const MAX_NOTICE_LENGTH = 8192;

export type StartOrder = Extract<Order, { type: 'start' }>;

/** What a kind of task adds to a commit. */
export interface Progress extends Partial<
  Pick<Commit, 'follow' | 'output' | 'standing' | 'unwatched' | 'watched'>
> {
  readonly attached?: readonly Buffer[];
}

class Stopped extends Error {}

let turnsTaken = 0;

/** One source in a worker: it parses in turns with the others, and commits what it has counted. */
export abstract class Task implements Host {
  isWatched: boolean;
  readonly #id: number;
  readonly #parser: Parser;
  readonly #codec: DeltaCodec;
  readonly #diagnosis: Diagnosis | undefined;
  #crashedAt: Passage | undefined;
  #notices: Notice[] = [];
  #committedAt = -Infinity;
  #commitTimer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor({ task, assignment, crashedAt }: StartOrder) {
    const { spec = { metrics: {} }, remembered } = assignment;
    this.#id = task;
    this.isWatched = assignment.isWatched;
    this.#crashedAt = crashedAt;
    this.#diagnosis = assignment.spec && new Diagnosis(spec);
    this.#parser = new Parser(spec, { remembered, inspect: this.#diagnosis, cpuMs: threadCpuMs });
    this.#codec = deltaCodec(spec.metrics);
  }

  /** It ends only when `turn` throws. */
  protected abstract run(): Promise<never>;
  /** Makes `run` ask for a turn, if it is resting. */
  protected abstract wake(): void;
  /** What has happened since the last commit, beside this delta. Undefined if nothing has. */
  protected abstract takeProgress(delta: Delta): Progress | undefined;

  /** An order that only this kind of task knows. */
  protected abstract take(order: Order, bytes: Buffer): void;

  /** Any other error ends the worker, and the breadcrumb shows whose fault it was. */
  start(): void {
    void this.run().catch((error: unknown) => {
      if (!(error instanceof Stopped)) throw error;
    });
  }

  obey(order: Order, bytes: Buffer): void {
    if (order.type === 'roster') return this.#parser.keepTo(order.roster);
    if (order.type !== 'explain' && order.type !== 'stop') return this.take(order, bytes);
    if (order.type === 'explain')
      return this.aside(() => this.#send(JSON.stringify(this.#diagnosis?.findings() ?? null)));
    this.#isStopped = true;
    clearTimeout(this.#commitTimer);
    this.wake();
  }

  async turn(): Promise<void> {
    await nextTurn();
    if (this.#isStopped) throw new Stopped();
    leaveBreadcrumb(this.#id);
    const turn = ++turnsTaken;
    setImmediate(() => turn === turnsTaken && leaveBreadcrumb(0));
  }

  aside(work: () => void): void {
    leaveBreadcrumb(this.#id);
    work();
    leaveBreadcrumb(0);
  }

  notify({ message, isFailure }: Notice): void {
    if (this.#notices.length < MAX_NOTICES)
      this.#notices.push({ message: message.slice(0, MAX_NOTICE_LENGTH), isFailure });
    this.#commitTimer ??= setTimeout(() => this.#send(), COMMIT_MS);
  }

  commit(when: 'now' | 'soon'): void {
    const waitMs = when === 'now' ? 0 : this.#committedAt + COMMIT_MS - performance.now();
    if (waitMs <= 0) this.#send();
    else this.#commitTimer ??= setTimeout(() => this.#send(), waitMs);
  }

  openSink({ id, offset: start, ...opening }: SinkOpening): Sink {
    const input = this.#parser.open(opening);
    let end = start;
    return {
      push(bytes, kind) {
        end += bytes.length;
        input.push(bytes, kind);
      },
      get recordTimeoutMs() {
        return input.recordTimeoutMs;
      },
      get pendingBytes() {
        return input.pendingBytes;
      },
      endRecord: () => input.endRecord(),
      drain: async (onCounted) => {
        for (let more = true; more; more && (await this.turn())) {
          const passage = { input: id, offset: end - input.pendingBytes, end };
          const pace = this.#paceAt(passage);
          leaveBreadcrumb(this.#id, { ...passage, isAlone: pace !== 'many' });
          more = input.work(pace);
          onCounted(input.countedBytes, input.state);
          // A skipped record must be behind the checkpoint before the next can crash the worker.
          this.commit(this.#parser.isFull || pace === 'skip one' ? 'now' : 'soon');
        }
        leaveBreadcrumb(this.#id);
      },
    };
  }

  /** Among the lines that crashed the last worker, it goes record by record. One that crashed it alone is skipped. */
  #paceAt({ input, offset, end }: Omit<Passage, 'isAlone'>): Pace {
    const crash = this.#crashedAt;
    if (!crash || crash.input !== input || end < crash.offset || offset > crash.end) return 'many';
    if (!crash.isAlone || offset !== crash.offset) return 'one';
    this.#crashedAt = { ...crash, isAlone: false };
    this.notify({
      message: `the record at byte ${offset} crashed the worker, and was skipped`,
      isFailure: true,
    });
    return 'skip one';
  }

  #send(findings?: string): void {
    clearTimeout(this.#commitTimer);
    this.#commitTimer = undefined;
    if (this.#isStopped) return;
    const delta = this.#parser.takeDelta();
    if (Math.max(delta.changes.length, delta.remembered.size) > MAX_CHANGES) throw new Error(TOO_LARGE);
    const progress = this.takeProgress(delta);
    const hasCounted = delta.counts.lines + delta.changes.length + delta.remembered.size > 0;
    if (!progress && !hasCounted && this.#notices.length === 0 && findings === undefined) return;
    const { attached, watched = [], unwatched = { lines: 0, bytes: 0, split: 0 }, ...rest } = progress ?? {};
    const [task, notices] = [this.#id, this.#notices.splice(0)];
    sendReport(
      {
        type: 'commit',
        task,
        delta: this.#codec.encode(delta),
        watched,
        unwatched,
        notices,
        feeding: this.#diagnosis?.feeding,
        findings,
        ...rest,
      },
      attached,
    );
    if (hasCounted) this.#committedAt = performance.now();
  }
}
