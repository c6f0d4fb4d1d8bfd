import { setTimeout as delay } from 'node:timers/promises';
import { bindParameters } from '../config/bind.js';
import { LineSplitter } from '../lines/splitter.js';
import { messageOf } from '../model/errors.js';
import { nextTurn } from '../os/turns.js';
import { failedToStart, type Ending, type StopCause } from '../process/ending.js';
import { startProcess, withStderr, type ProcessRequest, type RunningProcess } from '../process/start.js';
import type { Feed, FeedContext } from './feed.js';
import { OutputJob } from './output-job.js';
import { backOffMs, scheduleFor, type Schedule } from './schedule.js';
import { accountOf } from './supervisor.js';

/** The wall clock may be set, or the machine suspended, while a timer runs. */
const LONGEST_SLEEP_MS = 60_000;
/** Pausing a command costs more than such a chunk does. */
const SMALL_CHUNK_BYTES = 4096;
/** Warning and critical. */
const NAGIOS_VERDICTS = [1, 2];

type Launch = Pick<ProcessRequest, 'invocation' | 'account' | 'timeoutMs'>;

/** Runs a command again and again, never twice at once. A turn that comes during a run is passed over. */
export class CommandFeed implements Feed {
  readonly ready = Promise.resolve();
  readonly done: Promise<void>;
  readonly #job: OutputJob;
  #redefine: (() => void) | undefined;

  constructor(private readonly context: FeedContext) {
    this.#job = new OutputJob(context);
    this.done = this.#runAgainAndAgain();
  }

  get unreadBytes(): number {
    return this.#job.unparsedBytes;
  }

  whenRulesMayChange(redefine: () => void): void {
    this.#redefine = redefine;
    // The gauges of a scheduled run change together, so they must all come from one set of rules.
    if (this.context.command.start.kind === 'always' || !this.#job.hasOutput) this.#takeNewRules();
  }

  noteReader(): void {
    // Every line passes through the agent anyway.
  }

  explain(): void {
    this.#job.explain();
  }

  #takeNewRules(): void {
    if (!this.#redefine) return;
    this.#redefine();
    this.#redefine = undefined;
    this.#job.reviewRules();
  }

  async #runAgainAndAgain(): Promise<void> {
    const { command, observer, signal } = this.context;
    const schedule = await scheduleFor(command.start);
    let turn = schedule.firstTurn;
    let backOff = 0;
    while (await waitFor(turn, schedule, signal)) {
      const began = schedule.now();
      const launch = await this.#prepare(command.timeoutMs ?? schedule.timeLimit(turn));
      // A launch takes a millisecond or two, and thousands may be due at once.
      await nextTurn();
      if (signal.aborted) return;
      if ('state' in launch) observer.started(command);
      const ending = 'state' in launch ? launch : await this.#runOnce(launch);
      this.context.activity.noteEnding(ending);
      await this.#job.endRun(ending.state === 'exited' ? 'exited' : 'killed');
      this.#takeNewRules();
      observer.ended(command, ending);
      backOff = backOffMs(command.start, ending, schedule.now() - began, backOff);
      turn = schedule.turnAfter(schedule.now() + backOff);
    }
  }

  async #prepare(timeoutMs: number): Promise<Launch | Ending> {
    const { command } = this.context;
    try {
      const binding = await bindParameters(command, Buffer.alloc(0));
      if ('refusal' in binding) return failedToStart(binding.refusal);
      return { invocation: binding.invocation, account: await accountOf(command.user), timeoutMs };
    } catch (error) {
      return failedToStart(messageOf(error));
    }
  }

  async #runOnce(launch: Launch): Promise<Ending> {
    const { command, observer, activity, signal } = this.context;
    const job = this.#job;
    activity.noteRun();
    let cutShort = false;
    let sharedStderr = '';
    const splitters = {
      stdout: new LineSplitter((bytes, kind) => {
        observer.output(command, bytes, kind, 'stdout');
        if (!cutShort) job.push(bytes, kind);
      }),
      stderr: new LineSplitter((bytes, kind) => {
        observer.output(command, bytes, kind, 'stderr');
        // Nobody may be reading, and then this is all that tells why a run failed.
        sharedStderr = withStderr(sharedStderr, bytes);
      }),
    };
    let running: RunningProcess | undefined;
    let hasTurn = true;
    const resume = (): void => void (hasTurn && !job.isBehind && running?.resume());
    job.onProgress = resume;
    // One large chunk for each turn, so that a flood holds up nothing else.
    const yieldTurn = async (): Promise<void> => {
      hasTurn = false;
      running?.pause();
      await nextTurn();
      hasTurn = true;
      resume();
    };
    const stop = (): void => running?.stop(signal.reason as StopCause);
    signal.addEventListener('abort', stop);

    const ending = await new Promise<Ending>((onEnd) => {
      const onOutput: ProcessRequest['onOutput'] = (bytes, stream) => {
        if (stream === 'stdout') activity.noteStdout(bytes);
        splitters[stream].push(bytes);
        if (hasTurn && (bytes.length >= SMALL_CHUNK_BYTES || job.isBehind)) void yieldTurn();
      };
      const started = startProcess({ ...launch, command, onOutput, onEnd });
      running = 'pid' in started ? started : undefined;
      observer.started(command, running?.pid);
      if ('state' in started) onEnd(started);
    });

    signal.removeEventListener('abort', stop);
    // Half of a number is another number, so the line that a kill interrupted is shown but not counted.
    cutShort = ending.state !== 'exited';
    for (const splitter of Object.values(splitters)) splitter.end();
    const isVerdict = this.context.spec()?.format === 'nagios' && NAGIOS_VERDICTS.includes(ending.status);
    return { ...ending, isVerdict, stderrTail: ending.stderrTail ?? (sharedStderr || undefined) };
  }
}

/** False if stopped first. */
async function waitFor(turn: number, schedule: Schedule, signal: AbortSignal): Promise<boolean> {
  while (!signal.aborted && schedule.now() < turn) {
    const ms = Math.min(Math.ceil(turn - schedule.now()), LONGEST_SLEEP_MS);
    await delay(ms, undefined, { signal }).catch(() => {});
  }
  return !signal.aborted;
}
