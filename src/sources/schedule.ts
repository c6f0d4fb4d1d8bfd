import type { Start } from '../config/command.js';
import type { Ending } from '../process/ending.js';

const FIRST_BACK_OFF_MS = 500;
const LONGEST_BACK_OFF_MS = 30_000;

/** When a command is due, in milliseconds on the schedule's own clock. */
export interface Schedule {
  now(): number;
  readonly firstTurn: number;
  /** Infinity if there is none. */
  turnAfter(time: number): number;
  /** How long the run of this turn may take, unless the command sets a limit. */
  timeLimit(turn: number): number;
}

export async function scheduleFor(start: Start): Promise<Schedule> {
  if (start.kind === 'cron') return cronSchedule(start.pattern);
  // Intervals keep to a clock that nobody can set.
  const now = (): number => performance.now();
  const firstTurn = now();
  if (start.kind !== 'every') return { now, firstTurn, turnAfter: (time) => time, timeLimit: () => Infinity };
  const { ms } = start;
  const turnAfter = (time: number): number => firstTurn + (Math.floor((time - firstTurn) / ms) + 1) * ms;
  return { now, firstTurn, turnAfter, timeLimit: () => ms };
}

async function cronSchedule(pattern: string): Promise<Schedule> {
  const { Cron } = await import('croner');
  const cron = new Cron(pattern);
  const turnAfter = (time: number): number => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
  const now = (): number => Date.now();
  return { now, firstTurn: turnAfter(now()), turnAfter, timeLimit: (turn) => turnAfter(turn) - turn };
}

/** How long to hold off after a run, given how long was held off before it. */
export function backOffMs(start: Start, ending: Ending, ranMs: number, previousMs: number): number {
  const grown = Math.min(Math.max(2 * previousMs, FIRST_BACK_OFF_MS), LONGEST_BACK_OFF_MS);
  if (start.kind === 'always') return ranMs >= LONGEST_BACK_OFF_MS ? FIRST_BACK_OFF_MS : grown;
  // A shell that finds no program does start, and says so by its status.
  return ending.state === 'failed' || ending.status === 127 ? grown : 0;
}
