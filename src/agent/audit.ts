import type { Command, Confinement } from '../config/command.js';
import { confinementOf } from '../config/confinement.js';
import type { Identity } from '../pmda/index.js';
import { isFailure, type Ending } from '../process/ending.js';
import type { Log } from './log.js';

/** Who asked for what. It opens each of a run's lines in the log. */
export interface Subject extends Confinement {
  readonly command: string;
  /** Absent when the agent started the command itself. */
  readonly caller?: Identity | 'anonymous';
  readonly parameters?: Readonly<Record<string, string>>;
  /** The access decision, with its rule. */
  readonly access?: string;
  readonly user?: string;
  readonly pid?: number;
}

/** A refused store may be 64 KiB of anything. */
const MAX_LOGGED_STORE_BYTES = 256;

/** The part of a subject that says what rights a command runs with. */
export function rightsOf(command: Command): Pick<Subject, 'user' | keyof Confinement> {
  return { user: command.user, ...confinementOf(command) };
}

export function auditStart(log: Log, subject: Subject): void {
  log.runs.info('started', { event: 'start', ...subject });
}

export function auditEnd(log: Log, subject: Subject, ending: Ending): void {
  const { state, status, message, stderrTail } = ending;
  const line = { event: 'end', ...subject, state, status };
  if (isFailure(ending)) log.runs.warn(message, { ...line, stderr: stderrTail });
  else log.runs.info(message, line);
}

export function auditRefusal(log: Log, subject: Subject, stored: Buffer, reason: string): void {
  log.access.warn(reason, {
    event: 'refused',
    ...subject,
    stored: stored.toString('utf8', 0, MAX_LOGGED_STORE_BYTES),
  });
}
