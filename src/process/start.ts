import { closeSync, fchownSync } from 'node:fs';
import { constants } from 'node:os';
import type { Command, Invocation } from '../config/command.js';
import { messageOf } from '../model/errors.js';
import type { Account } from '../os/accounts.js';
import { openPipe, openRawTerminal, readAvailable, setNonBlocking, type Channel } from '../os/descriptors.js';
import type { Exit } from '../os/spawn.js';
import { cpuLimitEnding } from './cpu-limit.js';
import { endingOf, failedToStart, timeLimitPassed, type Ending, type StopCause } from './ending.js';
import { ProcessGroup } from './group.js';
import { launchPlan } from './launch.js';
import { OutputReader } from './output.js';
import { stageFailure } from './stage.js';

export type Stream = 'stdout' | 'stderr';

export interface ProcessRequest {
  readonly command: Command;
  readonly invocation: Invocation;
  readonly account: Account;
  /** Infinity for no limit. */
  readonly timeoutMs: number;
  /**
   * The bytes are lent for the call. Stderr comes only if the command shares it. As the process ends, what its
   * pipes still hold (at most their size plus 128 KiB) comes even while paused.
   */
  onOutput(bytes: Buffer, stream: Stream): void;
  /** Called once, after the last output: the process has exited and its output is closed. */
  onEnd(ending: Ending): void;
}

export interface RunningProcess {
  readonly pid: number;
  /** Stops reading, so the command soon waits. */
  pause(): void;
  resume(): void;
  /** Passes on some stdout now, if any is ready, and says whether more may be. It never ends the run. */
  pull(): boolean;
  /** Signals the whole group at once, and kills it after the grace period. Output keeps coming until `onEnd`. */
  stop(cause: StopCause): void;
}

const STDERR_TAIL_BYTES = 2048;
// setTimeout's longest delay.
const FOREVER_MS = 2 ** 31 - 1;

/** The end of a command's stderr, once more of it has come. */
export function withStderr(tail: string, more: Buffer): string {
  return (tail + more.subarray(-STDERR_TAIL_BYTES).toString()).slice(-STDERR_TAIL_BYTES);
}

/** Runs a command as its user. If it cannot even be launched, returns that ending and calls nothing. */
export function startProcess(request: ProcessRequest): RunningProcess | Ending {
  const channels: Channel[] = [];
  const open = (opener: () => Channel): Channel => {
    const channel = opener();
    channels.push(channel);
    giveAway(channel.writeFd, request.account);
    return channel;
  };
  try {
    const plan = launchPlan(request.command, request.invocation, request.account);
    const stdout = open(request.command.pty ? openRawTerminal : openPipe);
    return new CommandProcess(request, plan, { stdout, stderr: open(openPipe), report: open(openPipe) });
  } catch (error) {
    for (const { readFd } of channels) closeSync(readFd);
    return failedToStart(messageOf(error));
  } finally {
    for (const { writeFd } of channels) closeSync(writeFd);
  }
}

/** Its owner alone may reopen a pipe as /dev/stdout. Few commands do, so the rest still run if SELinux refuses this. */
function giveAway(fd: number, { uid }: Account): void {
  try {
    fchownSync(fd, uid, -1);
  } catch {
    // The command still writes to the descriptor that it is given.
  }
}

class CommandProcess implements RunningProcess {
  readonly #group: ProcessGroup;
  readonly #stdout: OutputReader;
  readonly #stderr: OutputReader;
  /** The outputs that readers get. A private stderr is never paused, and keeps no run alive. */
  readonly #shared: readonly OutputReader[];
  readonly #reportFd: number;
  readonly #timeLimit: NodeJS.Timeout;
  #stderrTail = '';
  #exit: Exit | undefined;
  #stopCause: StopCause | undefined;
  #paused = false;
  #killed = false;
  #ended = false;

  constructor(
    private readonly request: ProcessRequest,
    plan: ReturnType<typeof launchPlan>,
    { stdout, stderr, report }: Record<Stream | 'report', Channel>,
  ) {
    const { command, timeoutMs } = request;
    const descriptors = [null, stdout.writeFd, stderr.writeFd, report.writeFd];
    this.#group = new ProcessGroup({ ...plan, descriptors }, (exit) => {
      this.#exit = exit;
      this.#settle();
    });
    const endIfDone = (): void => this.#endIfDone();
    this.#stdout = new OutputReader(
      stdout.readFd,
      command.pty,
      (bytes) => this.#passOn(bytes, 'stdout'),
      endIfDone,
    );
    this.#stderr = new OutputReader(stderr.readFd, false, (bytes) => this.#takeStderr(bytes), endIfDone);
    this.#shared = command.stderr ? [this.#stdout, this.#stderr] : [this.#stdout];
    this.#reportFd = report.readFd;
    // With no limit, the timer still keeps the loop alive for a command that has closed its outputs.
    this.#timeLimit = setInterval(
      () => Number.isFinite(timeoutMs) && this.stop(timeLimitPassed(timeoutMs)),
      Math.min(timeoutMs, FOREVER_MS),
    );
  }

  get pid(): number {
    return this.#group.pid;
  }

  pause(): void {
    this.#paused = true;
    for (const reader of this.#shared) reader.pause();
  }

  resume(): void {
    this.#paused = false;
    for (const reader of this.#shared) reader.resume();
  }

  pull(): boolean {
    return this.#stdout.pull();
  }

  stop(cause: StopCause): void {
    if (this.#ended || this.#stopCause) return;
    this.#stopCause = cause;
    this.#group.terminate(constants.signals[this.request.command.stopSignal], () => {
      this.#killed = true;
      this.#settle();
    });
  }

  #passOn(bytes: Buffer, stream: Stream): void {
    const wasPaused = this.#paused;
    this.request.onOutput(bytes, stream);
    // The other output gets a turn too, or a flood that causes every pause would keep it from ever being read.
    if (this.#paused && !wasPaused && this.request.command.stderr)
      (stream === 'stdout' ? this.#stderr : this.#stdout).pull();
  }

  #takeStderr(bytes: Buffer): void {
    if (this.request.command.stderr) return this.#passOn(bytes, 'stderr');
    this.#stderrTail = withStderr(this.#stderrTail, bytes);
  }

  /** Once the leader is gone, looks for the end of its output without waiting for a slow reader. */
  #settle(): void {
    if (!this.#exit || this.#ended) return;
    for (const reader of [this.#stderr, this.#stdout]) reader.readRemainder();
    // Whatever still holds the pipes after SIGKILL has left the group, and is not waited for.
    if (this.#killed) for (const reader of this.#shared) reader.close();
    this.#endIfDone();
  }

  #endIfDone(): void {
    if (!this.#exit || this.#ended || this.#shared.some((reader) => reader.isOpen)) return;
    this.#ended = true;
    clearInterval(this.#timeLimit);
    this.#stderr.readRemainder();
    this.#stderr.close();
    const ending = this.#endingFor(this.#exit);
    this.#group.dispose();
    this.request.onEnd(this.#stderrTail ? { ...ending, stderrTail: this.#stderrTail } : ending);
  }

  #endingFor(exit: Exit): Ending {
    const { command, invocation } = this.request;
    const report = Buffer.alloc(1);
    setNonBlocking(this.#reportFd);
    const hasReported = readAvailable(this.#reportFd, report);
    closeSync(this.#reportFd);
    const ending = endingOf(exit, this.#stopCause);
    if (this.#stopCause && !hasReported) return ending;
    const cpu = command.limits?.cpu;
    return (
      stageFailure(report.toString(), exit, command, invocation) ??
      (cpu === undefined ? undefined : cpuLimitEnding(ending, this.pid, cpu)) ??
      ending
    );
  }
}
