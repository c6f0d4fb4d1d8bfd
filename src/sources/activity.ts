import type { Standing } from '../follow/sink.js';
import { NEWLINE } from '../lines/splitter.js';
import type { Incident } from '../model/source-status.js';
import type { Ending } from '../process/ending.js';
import type { Commit } from './worker/protocol.js';

const MAX_INCIDENTS = 5;

/** What has lately been seen of a source, and what its worker has told of it. Times are in ms since the epoch. */
export class Activity {
  /** Why it has no worker that works. */
  trouble: string | undefined;
  standing: Standing | undefined;
  /** The latest failures that no lasting problem explains. */
  incidents: readonly Incident[] = [];
  lastLineAt: number | undefined;
  /** The command's run that is going now. `cutAt` is when its output stopped, if that was within a line. */
  run: { readonly startedAt: number; hasPrinted: boolean; cutAt?: number | undefined } | undefined;
  lastRun: { readonly endedAt: number; readonly ending: Ending } | undefined;
  /** When its task began, which is where `feeding` and `findings` count from. */
  countingSince = Date.now();
  feeding: Commit['feeding'];
  /** The latest findings of its `Diagnosis`. */
  findings: { readonly json: string; readonly cameAt: number } | undefined;
  findingsAskedAt = -Infinity;

  noteTask(): void {
    this.countingSince = Date.now();
    this.feeding = this.findings = undefined;
  }

  noteCommit({ standing, feeding, findings, notices }: Commit, lines: number): void {
    const now = Date.now();
    this.standing = standing ?? this.standing;
    this.feeding = feeding ?? this.feeding;
    if (lines > 0) this.lastLineAt = now;
    if (findings !== undefined) this.findings = { json: findings, cameAt: now };
    // A file that cannot be followed is announced too, but is no failure any more once it can.
    if (this.standing?.problem) return;
    for (const { message, isFailure } of notices) {
      if (isFailure) this.incidents = [...this.incidents, { time: now, message }].slice(-MAX_INCIDENTS);
    }
  }

  noteRun(): void {
    this.run = { startedAt: Date.now(), hasPrinted: false };
  }

  noteStdout(chunk: Buffer): void {
    if (!this.run) return;
    this.run.cutAt = chunk.at(-1) === NEWLINE ? undefined : Date.now();
    if (!chunk.includes(NEWLINE)) return;
    this.run.hasPrinted = true;
    this.lastLineAt = Date.now();
  }

  noteEnding(ending: Ending): void {
    this.lastLineAt = this.run?.cutAt ?? this.lastLineAt;
    this.run = undefined;
    this.lastRun = { endedAt: Date.now(), ending };
  }
}
