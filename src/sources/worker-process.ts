import { closeSync, readFileSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { messageOf } from '../model/errors.js';
import { parseShape } from '../model/shape.js';
import type { Account } from '../os/accounts.js';
import { LARGEST_PIPE_BYTES, openPipe, resizePipe } from '../os/descriptors.js';
import { PACKAGE_ROOT } from '../os/package-info.js';
import { PROGRAMS } from '../os/programs.js';
import { CHUNK_BYTES, readPipe } from '../os/read-pipe.js';
import { signalGroup, type Exit, type Program } from '../os/spawn.js';
import { nextTurn } from '../os/turns.js';
import { endingOf } from '../process/ending.js';
import { ProcessGroup } from '../process/group.js';
import { setprivPrefix, systemProgram } from '../process/privileges.js';
import { openBreadcrumb, readBreadcrumb, type Breadcrumb } from './worker/breadcrumb.js';
import { FrameDecoder, encodeFrame } from './worker/frames.js';
import { HEARTBEAT_MS, MAX_REPORT_BYTES, report, type Commit, type Order } from './worker/protocol.js';

/** Of commits that wait for their turn or for the disk. Past it, the worker waits. */
const MAX_WAITING_BYTES = 8 * 2 ** 20;
const STDERR_BYTES = 4096;

/** Each report puts off the next check, so the agent never wakes for one while the worker is well. */
const BEAT_MS = HEARTBEAT_MS + 500;
/** A worker that is starting, or that waits for a processor, gets longer. */
const [SILENT_BEATS, PATIENT_BEATS] = [2, 6];
/** In hundredths of a second, beyond those beats. No turn takes this long unless it cannot be interrupted. */
const RUNAWAY_TICKS = 300;

export interface WorkerFailure {
  /** Follows "the worker". */
  readonly message: string;
  /** A `hang` waited for something, and a `crash` ended by itself or ran away. A signal from outside is no fault. */
  readonly fault?: Breadcrumb & { readonly kind: 'hang' | 'crash' | 'nonsense' };
  readonly stderr?: string;
}

/** One worker, from its launch until it fails or is killed. */
export class WorkerProcess {
  /** Settles when it has died, hung or talked nonsense. It has then been sent SIGKILL. */
  readonly failure: Promise<WorkerFailure>;
  /** It may never settle, if the worker is stuck in the kernel. */
  readonly gone: Promise<void>;
  hasSpoken = false;
  readonly #group: ProcessGroup;
  readonly #orders: Socket;
  readonly #reports: Socket;
  readonly #decoder = new FrameDecoder(MAX_REPORT_BYTES);
  readonly #breadcrumb: number;
  readonly #pulse: NodeJS.Timeout;
  #announce: ((failure: WorkerFailure) => void) | undefined;
  #isReaped = false;
  #silence = { beats: 0, ticks: Infinity };
  #waitingBytes = 0;

  /** `onCommit` throws or rejects for one that makes no sense, and settles when it has been applied. Throws if it cannot launch. */
  constructor(
    account: Account,
    private readonly onCommit: (commit: Commit, bytes: Buffer) => Promise<void> | undefined,
  ) {
    const program = programFor(account);
    const opened: number[] = [];
    const pipe = (): ReturnType<typeof openPipe> => {
      const ends = openPipe();
      opened.push(ends.readFd, ends.writeFd);
      return ends;
    };
    let onExit: (exit: Exit) => void;
    const exited = new Promise<Exit>((resolve) => (onExit = resolve));
    let stdin, stdout, stderr;
    try {
      [stdin, stdout, stderr] = [pipe(), pipe(), pipe()];
      opened.push((this.#breadcrumb = openBreadcrumb()));
      // A busy worker reads only between turns, and one command's flood must not keep the others' orders waiting.
      resizePipe(stdin.writeFd, LARGEST_PIPE_BYTES);
      const descriptors = [stdin.readFd, stdout.writeFd, stderr.writeFd, this.#breadcrumb];
      this.#group = new ProcessGroup({ ...program, descriptors }, (exit) => onExit(exit));
    } catch (error) {
      for (const fd of opened) closeSync(fd);
      throw error;
    }
    for (const fd of [stdin.readFd, stdout.writeFd, stderr.writeFd]) closeSync(fd);
    this.#orders = new Socket({ fd: stdin.writeFd, readable: false }).on('error', () => {});
    const refuse = (error: unknown): void => this.#refuse(error);
    this.#reports = readPipe(stdout.readFd, (chunk) => void this.#hear(chunk).catch(refuse)).on(
      'error',
      refuse,
    );
    this.failure = new Promise((resolve) => (this.#announce = resolve));
    this.#pulse = setInterval(() => this.#checkPulse(), BEAT_MS);
    const lastWords = startOf(new Socket({ fd: stderr.readFd, writable: false }));
    this.gone = exited.then(async (exit) => {
      this.#isReaped = true;
      this.#group.dispose();
      this.#noteExit(exit, await lastWords);
    });
  }

  get hasFailed(): boolean {
    return !this.#announce;
  }

  send(order: Order, attached?: readonly Buffer[]): void {
    if (!this.#announce) return;
    // In one write, so that the worker wakes once.
    this.#orders.cork();
    for (const part of encodeFrame(order, attached)) this.#orders.write(part);
    this.#orders.uncork();
  }

  /** Nothing is lost by it: a worker keeps nothing that cannot be had again. */
  kill(message: string): void {
    this.#fail({ message });
  }

  /** Each report takes a turn of the loop, except one that comes alone. */
  async #hear(chunk: Buffer): Promise<void> {
    for (const { message, bytes, size } of this.#decoder.take(chunk)) {
      this.#waitingBytes += size;
      const applied = this.#take(message, bytes)
        .catch((error: unknown) => this.#refuse(error, (message as { task?: unknown } | null)?.task))
        .then(() => (this.#waitingBytes -= size));
      const isBehind = this.#waitingBytes > MAX_WAITING_BYTES;
      if (!isBehind && size === chunk.length && size < CHUNK_BYTES) continue;
      this.#reports.pause();
      await (isBehind ? applied : nextTurn());
    }
    if (this.#reports.isPaused()) this.#reports.resume();
  }

  async #take(message: unknown, bytes: Buffer): Promise<void> {
    const checked = parseShape(report, message, 'a report is malformed');
    this.hasSpoken = true;
    if (!this.#announce) return;
    this.#silence = { beats: 0, ticks: Infinity };
    this.#pulse.refresh();
    if (checked.type === 'commit') await this.onCommit(checked, bytes);
  }

  /** `task` is the one that the report claims to be of. */
  #refuse(error: unknown, task?: unknown): void {
    const fault = {
      kind: 'nonsense',
      task: typeof task === 'number' ? task : 0,
      passage: undefined,
    } as const;
    this.#fail({ message: `talked nonsense (${messageOf(error)})`, fault });
  }

  /** It counts beats rather than time, so that a pause of the agent itself is not held against the worker. */
  #checkPulse(): void {
    if (this.#reports.isPaused() || ++this.#silence.beats < SILENT_BEATS) return;
    const { state, ticks } = schedulingOf(this.#group.pid);
    const { beats } = this.#silence;
    this.#silence.ticks = Math.min(this.#silence.ticks, ticks);
    if (/t/i.test(state)) this.#fail({ message: 'was stopped' });
    else if (this.hasSpoken && ticks - this.#silence.ticks >= RUNAWAY_TICKS)
      this.#fail({ message: 'ran away' }, 'crash');
    else if (this.hasSpoken && state !== 'R') this.#fail({ message: 'does not answer' }, 'hang');
    else if (beats >= PATIENT_BEATS) this.#fail({ message: 'does not answer' });
  }

  /** A worker that ends by itself says why first, be it Node's heap or our own fault. A signal from outside is silent. */
  #noteExit(exit: Exit, stderr: string): void {
    const message = endingOf(exit, undefined).message.replace('the command ', '');
    const isOwnFault = 'code' in exit ? exit.code !== 0 : /fatal/i.test(stderr);
    this.#fail({ message, stderr: stderr || undefined }, isOwnFault ? 'crash' : undefined);
  }

  #fail(failure: WorkerFailure, kind?: 'hang' | 'crash'): void {
    if (!this.#announce) return;
    this.#announce({ ...failure, ...(kind && { fault: { kind, ...readBreadcrumb(this.#breadcrumb) } }) });
    this.#announce = undefined;
    if (!this.#isReaped) signalGroup(this.#group.pid, constants.signals.SIGKILL);
    clearInterval(this.#pulse);
    closeSync(this.#breadcrumb);
    this.#orders.destroy();
    this.#reports.destroy();
  }
}

function programFor(account: Account): Omit<Program, 'descriptors'> {
  const { uid, gid, groups } = account;
  // A checkout in someone's home is closed to root without this. The worker gives it up once it has loaded.
  const toLoad = uid === 0 && statSync(PACKAGE_ROOT).uid !== 0 ? (['dac_read_search'] as const) : [];
  const dropsItself = process.geteuid?.() === 0 && uid !== 0;
  const prefix = dropsItself
    ? [systemProgram('setpriv', 'util-linux'), '--no-new-privs', '--']
    : setprivPrefix(account, toLoad);
  const { flags, path } = PROGRAMS.worker;
  const { TZ } = process.env;
  return {
    argv: [
      ...prefix,
      process.execPath,
      ...flags,
      path,
      JSON.stringify(dropsItself ? { uid, gid, groups } : null),
    ],
    env: TZ === undefined ? {} : { TZ },
  };
}

/** Its state as `ps` shows it, and the processor time that it has had. */
function schedulingOf(pid: number): { state: string; ticks: number } {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').replace(/.*\) /s, '').split(' ');
    return { state: fields[0] ?? '', ticks: Number(fields[11]) + Number(fields[12]) };
  } catch {
    return { state: 'R', ticks: 0 };
  }
}

/** Settles when every writer has gone. */
function startOf(output: Socket): Promise<string> {
  let text = '';
  output.setEncoding('utf8').on('data', (more: string) => (text = (text + more).slice(0, STDERR_BYTES)));
  return new Promise((resolve) => output.on('error', () => {}).on('close', () => resolve(text)));
}
