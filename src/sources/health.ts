import type { Command } from '../config/command.js';
import type { Health } from '../model/source-status.js';
import { isFailure, type Ending } from '../process/ending.js';
import type { LineCounts } from '../series/delta.js';
import type { Activity } from './activity.js';

const IDLE_RECORDS = 1000;
const BEHIND_BYTES = 2 ** 20;
/** A command that crashes again and again is running for part of the time, and must not look well then. */
const RECOVERY_MS = 30_000;
/** Long enough for an alert to see it. */
const INCIDENT_MS = 5 * 60_000;
const CUT_LINE_MS = 5000;
const UNBUFFER = 'try "pty: true", or a flag such as grep\'s --line-buffered';

/** What a source's health is judged by. */
export interface Vitals {
  readonly command: Command;
  readonly activity: Activity;
  /** Undefined for a command without metrics. */
  readonly counts: LineCounts | undefined;
  readonly unreadBytes: number;
  readonly stateFailure: string | undefined;
}

/** A worker's words only ever choose among these sentences, so none of them becomes public. */
export function healthOf(source: Vitals, idsFailure: string | undefined, now: number): Health {
  const failure = whyFailing(source, idsFailure, now);
  if (failure) return { state: 'failing', reason: failure };
  if (source.unreadBytes >= BEHIND_BYTES)
    return { state: 'behind', reason: 'Over 1 MiB has yet to be read, so its metrics are late.' };
  const isFollowed = source.command.action.kind === 'follow';
  const wait = isFollowed ? whyNothingToFollow(source) : whyNoOutput(source, now);
  if (wait) return { state: 'waiting', reason: wait };
  const { records = 0, recordsSinceFed = 0 } = source.activity.feeding ?? {};
  if (records > 0 && recordsSinceFed >= Math.min(records, IDLE_RECORDS))
    return { state: 'idle', reason: 'Lines come, but none of the latest fed a metric; check its rules.' };
  return {
    state: 'ok',
    reason: isFollowed ? 'It is reading lines as they come.' : 'Its command is working.',
  };
}

function whyFailing(
  { command, activity, counts, stateFailure }: Vitals,
  idsFailure: string | undefined,
  now: number,
): string | undefined {
  const { trouble, standing, incidents, run, lastRun } = activity;
  if (stateFailure) return 'Its totals cannot be loaded or saved; check the disk and the state folder.';
  if (idsFailure && counts)
    return "Its metrics' ids cannot be loaded or saved; check the disk and the state folder.";
  if (trouble) return explainTrouble(trouble);
  if (standing?.problem) return explainProblem(standing.problem, command);
  const hasRecovered = command.start.kind === 'always' && run && now - run.startedAt >= RECOVERY_MS;
  if (lastRun && isFailure(lastRun.ending) && !hasRecovered) return explainEnding(lastRun.ending);
  if (incidents.some(({ time }) => now - time < INCIDENT_MS))
    return 'Some lines may have been lost in the last five minutes.';
  return undefined;
}

function explainTrouble(trouble: string): string {
  if (/there is no user "[^"]*"$/.test(trouble)) return 'Its user does not exist.';
  if (trouble.endsWith('does not answer')) return 'The file system that it reads does not answer.';
  return 'The worker that reads its lines has crashed or hung, or cannot start.';
}

function explainProblem(problem: string, { action }: Command): string {
  if (action.kind === 'follow' && action.journal)
    return 'The journal cannot be read; its user may need the group systemd-journal.';
  return /EACCES|permission denied/i.test(problem)
    ? 'Its user may not read a file or folder that it follows; change "user", or the permissions.'
    : 'A file that it should follow cannot be read.';
}

function explainEnding({ state, status }: Ending): string {
  if (state === 'timeout') return 'Its last run passed the time limit.';
  if (state === 'signalled') return 'Its last run was killed by a signal.';
  if (status === 127) return 'Its program was not found.';
  return state === 'exited' ? 'Its last run exited with an error.' : 'Its command could not start.';
}

function whyNothingToFollow({ command: { action }, activity, counts }: Vitals): string | undefined {
  if (activity.standing?.isWaiting) {
    return action.kind === 'follow' && action.journal
      ? 'The journal has no entries yet.'
      : 'No file matches its path; check the spelling, or wait for the file to appear.';
  }
  // The saved count keeps a quiet log from waiting again after each restart.
  if (activity.lastLineAt !== undefined || counts?.lines) return undefined;
  return activity.standing ? 'Its log is there, but no new line has come yet.' : 'It is starting.';
}

function whyNoOutput({ command, activity, counts }: Vitals, now: number): string | undefined {
  const { run, lastRun, lastLineAt } = activity;
  const isAlways = command.start.kind === 'always';
  if (isAlways && run) {
    if (!run.hasPrinted)
      return `Its command runs but has printed no line. If it buffers its output, ${UNBUFFER}.`;
    // A full buffer is written whole, wherever in a line it ends.
    const isCut = run.cutAt !== undefined && now - run.cutAt >= CUT_LINE_MS;
    return isCut ? `Its output stopped within a line, as buffered output does; ${UNBUFFER}.` : undefined;
  }
  if (!lastRun) return run ? 'Its first run has not ended yet.' : 'Its first run is still to come.';
  // A scheduled command without metrics may have nothing to say.
  return lastLineAt === undefined && (isAlways || counts) ? 'Its runs have printed nothing.' : undefined;
}
