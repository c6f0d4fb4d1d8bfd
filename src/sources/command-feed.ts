import { setTimeout as delay } from 'node:timers/promises';
import { bindParameters } from '../config/bind.js';
import { LineSplitter } from '../lines/splitter.js';
import { messageOf } from '../model/errors.js';
import { accountOf, type Feed } from './feed.js';
import { failedToStart, type Ending, type StopCause } from '../process/ending.js';
import { startProcess, type ProcessRequest, type RunningProcess } from '../process/start.js';
import { backOffMs, scheduleFor, type Schedule } from './schedule.js';

/** The wall clock may be set, or the machine suspended, while a timer runs. */
const LONGEST_SLEEP_MS = 60_000;

type Launch = Pick<ProcessRequest, 'invocation' | 'account' | 'timeoutMs'>;

/** Runs a command again and again, never twice at once. A turn that comes during a run is passed over. */
export async function feedFromCommand(feed: Feed): Promise<void> {
  const { command, observer, tally, signal } = feed;
  const schedule = await scheduleFor(command.start);
  let turn = schedule.firstTurn;
  let backOff = 0;
  while (await waitFor(turn, schedule, signal)) {
    const began = schedule.now();
    const launch = await prepare(feed, command.timeoutMs ?? schedule.timeLimit(turn));
    if (signal.aborted) return;
    if ('state' in launch) observer.started(command);
    const ending = 'state' in launch ? launch : await runOnce(feed, launch);
    tally.endRun(ending.state === 'exited' ? 'exited' : 'killed');
    observer.ended(command, ending);
    backOff = backOffMs(command.start, ending, schedule.now() - began, backOff);
    turn = schedule.turnAfter(schedule.now() + backOff);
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

async function prepare({ command }: Feed, timeoutMs: number): Promise<Launch | Ending> {
  try {
    const binding = await bindParameters(command, Buffer.alloc(0));
    if ('refusal' in binding) return failedToStart(binding.refusal);
    return { invocation: binding.invocation, account: await accountOf(command), timeoutMs };
  } catch (error) {
    return failedToStart(messageOf(error));
  }
}

async function runOnce({ command, observer, tally, signal }: Feed, launch: Launch): Promise<Ending> {
  const sink = tally.open();
  let cutShort = false;
  const splitters = {
    stdout: new LineSplitter((bytes, kind) => {
      observer.output(command, bytes, kind, 'stdout');
      if (!cutShort && !signal.aborted) sink.push(bytes, kind);
    }),
    stderr: new LineSplitter((bytes, kind) => observer.output(command, bytes, kind, 'stderr')),
  };
  let running: RunningProcess | undefined;
  let counting: Promise<void> | undefined;
  // One chunk for each turn of the loop, so that a flood holds up nothing else.
  const count = async (): Promise<void> => {
    running?.pause();
    await tally.drain(signal);
    counting = undefined;
    running?.resume();
  };
  const stop = (): void => running?.stop(signal.reason as StopCause);
  signal.addEventListener('abort', stop);

  const ending = await new Promise<Ending>((onEnd) => {
    const onOutput: ProcessRequest['onOutput'] = (bytes, stream) => {
      splitters[stream].push(bytes);
      counting ??= count();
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
  await counting;
  await tally.drain(signal);
  return ending;
}
