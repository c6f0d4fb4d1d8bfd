import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../model/errors.js';
import { findRecentUser, findUser, type Account } from '../os/accounts.js';
import { nextTurn } from '../os/turns.js';
import type { JobRecord, Placement } from './job.js';
import { WorkerProcess, type WorkerFailure } from './worker-process.js';

const [FIRST_BACK_OFF_MS, LONGEST_BACK_OFF_MS] = [100, 8000];
/** So that a change to the user's groups takes effect without a restart. */
const ACCOUNT_LIFE_MS = 30_000;
const EXIT_WAIT_MS = 1000;

export interface SupervisorOptions {
  readonly user: string;
  /** The mount that this worker is for. */
  readonly mount: string | undefined;
  readonly warn: (message: string, details: object) => void;
  /** A job's source has hung or crashed the worker. Says whether it has been moved to another. */
  readonly onFault: (record: JobRecord) => boolean;
}

let lastTask = 0;

/** Rejects if there is none. */
export async function accountOf(user: string): Promise<Account> {
  const account = await findRecentUser(user);
  if (!account) throw new Error(`there is no user "${user}"`);
  return account;
}

/** Keeps a worker running while it has jobs, and replaces one that fails. */
export class Supervisor {
  readonly records = new Set<JobRecord>();
  readonly #byTask = new Map<number, JobRecord>();
  #worker: WorkerProcess | undefined;
  #running: Promise<void> | undefined;
  #rest = new AbortController();
  /** Settles when the last worker that would not die has gone after all. */
  #abandoned: Promise<void> = Promise.resolve();
  #trouble: string | undefined;

  constructor(private readonly options: SupervisorOptions) {}

  /** Settles once it has no jobs and no worker. */
  get idle(): Promise<void> | undefined {
    return this.#running;
  }

  add(record: JobRecord): void {
    this.records.add(record);
    if (this.#trouble) record.job.onTrouble(this.#trouble);
    // Deferred, so that the job has its placement by then.
    queueMicrotask(() => this.#start(record));
    this.#running ??= this.#run();
  }

  remove(record: JobRecord): void {
    this.#stop(record);
    this.records.delete(record);
    if (this.records.size > 0) return;
    this.#worker?.kill('has no more to do');
    this.#rest.abort();
  }

  restart(record: JobRecord): void {
    this.#stop(record);
    this.#start(record);
  }

  send({ task }: JobRecord, ...[order, attached]: Parameters<Placement['send']>): void {
    if (task > 0) this.#worker?.send({ ...order, task }, attached);
  }

  #start(record: JobRecord): void {
    if (!this.#worker || record.task > 0 || !this.records.has(record)) return;
    this.#byTask.set((record.task = ++lastTask), record);
    this.send(record, { type: 'start', assignment: record.job.assignment(), crashedAt: record.crashedAt });
    record.crashedAt = undefined;
    record.job.onStart?.();
  }

  #stop(record: JobRecord): void {
    this.send(record, { type: 'stop' });
    this.#byTask.delete(record.task);
    record.task = 0;
  }

  async #run(): Promise<void> {
    for (let backOff = 0; this.records.size > 0;) {
      const began = performance.now();
      this.#rest = new AbortController();
      const { signal } = this.#rest;
      await this.#runWorker(signal).catch((error: unknown) => this.#setTrouble(messageOf(error)));
      const ranLong = performance.now() - began > 2 * LONGEST_BACK_OFF_MS;
      backOff = ranLong ? 0 : Math.min(Math.max(2 * backOff, FIRST_BACK_OFF_MS), LONGEST_BACK_OFF_MS);
      await delay(backOff, undefined, { signal }).catch(() => (backOff = 0));
    }
    this.#trouble = this.#running = undefined;
  }

  async #runWorker(unwanted: AbortSignal): Promise<void> {
    const account = await accountOf(this.options.user);
    await nextTurn();
    if (unwanted.aborted) return;
    const worker: WorkerProcess = (this.#worker = new WorkerProcess(account, (commit, bytes) => {
      const record = this.#byTask.get(commit.task);
      if (record) this.#setTrouble(undefined);
      // A commit builds on the one before, so none may follow one that was refused.
      return record?.job.onCommit(commit, bytes, () => record.task === commit.task && !worker.hasFailed);
    }));
    const recheck = setInterval(() => void this.#replaceIfChanged(worker, account), ACCOUNT_LIFE_MS);
    for (const record of this.records) {
      this.#start(record);
      await nextTurn();
    }
    const failure = await worker.failure;
    clearInterval(recheck);
    this.#worker = undefined;
    const culprit = this.#byTask.get(failure.fault?.task ?? 0);
    for (const record of this.records) this.#stop(record);
    const hasMoved = !unwanted.aborted && this.#judge(worker, failure, culprit);
    if (await Promise.race([worker.gone.then(() => true), delay(EXIT_WAIT_MS, false, { ref: false })]))
      return;
    // Where its cause is still here, the next would get stuck too. So one may be left behind, but no more.
    if (hasMoved) return;
    await Promise.race([this.#abandoned, worker.gone]);
    this.#abandoned = Promise.all([this.#abandoned, worker.gone]).then(() => {});
  }

  /** Reports a failure, and says whether its culprit has been moved to another worker. */
  #judge(
    { hasSpoken }: WorkerProcess,
    { message, fault, stderr }: WorkerFailure,
    culprit: JobRecord | undefined,
  ): boolean {
    const { user, mount, warn, onFault } = this.options;
    const hangs = fault?.kind === 'hang' && culprit;
    const cause = hangs && mount ? `${mount} does not answer` : `its worker ${message}`;
    if (cause !== this.#trouble) warn(`the worker of ${user} ${message}, and is being replaced`, { stderr });
    if (culprit && fault?.kind === 'crash') culprit.crashedAt = fault.passage;
    if (culprit && onFault(culprit)) {
      culprit.job.onTrouble(cause);
      return true;
    }
    if (culprit || !hasSpoken) this.#setTrouble(cause);
    return false;
  }

  async #replaceIfChanged(worker: WorkerProcess, { uid, gid, groups }: Account): Promise<void> {
    const now = await findUser(this.options.user).catch(() => null);
    // A name service that fails says nothing of the account.
    if (now === null || isDeepStrictEqual([now?.uid, now?.gid, now?.groups], [uid, gid, groups])) return;
    worker.kill('has ids or groups that are out of date');
  }

  #setTrouble(message: string | undefined): void {
    if (message === this.#trouble) return;
    this.#trouble = message;
    for (const { job } of this.records) job.onTrouble(message);
  }
}
