import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from '../../config/command.js';
import { followedText } from '../../config/describe.js';
import type { Findings } from '../../extract/diagnosis.js';
import { formatDuration } from '../../model/duration.js';
import { printable } from '../../model/text.js';
import { findUser } from '../../os/accounts.js';
import type { Ending } from '../../process/ending.js';
import { Source } from '../../sources/source.js';
import { Workers } from '../../sources/workers.js';

/** How long a scheduled command may take, if it has no `timeout` and a calendar for its turns. */
const CRON_LIMIT_MS = 600_000;
const [POLL_MS, CATCH_UP_MS, FINDINGS_MS] = [20, 2000, 10_000];
const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

interface Trial {
  /** For a source that does not end by itself. */
  readonly durationMs: number;
  /** Called once, while the source still has its values. */
  readonly report: (source: Source, findings: Findings | undefined) => void;
}

const note = (message: string): void => void process.stderr.write(`pcp-pipe: ${printable(message)}\n`);

/** Runs the source as the agent would, but only once, and saves nothing. Says whether all went well. */
export async function runLive(command: Command, { durationMs, report }: Trial): Promise<boolean> {
  await checkRights(command);
  let finish: (ending?: Ending) => void = () => {};
  const finished = new Promise<Ending | undefined>((resolve) => (finish = resolve));
  const interrupt = (): void => finish();
  let warned = false;
  const workers = new Workers(note);
  const source = new Source(startingNow(command), {
    workers,
    observer: {
      started: () => process.stderr.isTTY && note(announcement(command, durationMs)),
      output: (_, bytes, __, stream) => stream === 'stderr' && showStderr(bytes),
      ended: (_, ending) => finish(ending),
      isWatched: () => false,
      notice: (_, message) => {
        warned = true;
        note(message);
      },
    },
  });
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  await Promise.race([source.ready, finished]);
  // It also keeps the process alive while a source only waits.
  const timer = setInterval(() => command.start.kind === 'always' && finish(), durationMs);

  const ending = await finished;
  report(source, await findingsOf(source));
  if (ending && ending.status !== 0) note(ending.message);
  if (command.action.kind === 'follow' && source.counts?.lines === 0) {
    note(
      `no line was added to ${followedText(command.action)}; to read what a file already holds, use --input`,
    );
  }
  await source.stop('the trial is over');
  await workers.whenIdle();
  clearInterval(timer);
  for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  return !warned && (!ending || ending.status === 0 || !!ending.isVerdict);
}

/** They come with a commit, which also brings the totals up to date. Undefined if no worker answers. */
async function findingsOf(source: Source): Promise<Findings | undefined> {
  const { activity } = source;
  const began = performance.now();
  const mayWait = (ms: number): boolean => !activity.trouble && performance.now() - began < ms;
  while (source.unreadBytes > 0 && mayWait(CATCH_UP_MS)) await delay(POLL_MS);
  // It asks again and again, as an order is lost while a worker is being started.
  for (; activity.findings === undefined && mayWait(FINDINGS_MS); await delay(POLL_MS)) source.explain();
  return activity.findings && (JSON.parse(activity.findings.json) as Findings);
}

async function checkRights({ name, user }: Command): Promise<void> {
  const ownUid = process.geteuid?.();
  if (ownUid === 0 || (await findUser(user))?.uid === ownUid) return;
  throw new Error(`${name} runs as ${user}; use sudo, or give its lines with --input`);
}

function startingNow(command: Command): Command {
  return command.start.kind === 'cron'
    ? { ...command, start: { kind: 'every', ms: CRON_LIMIT_MS } }
    : command;
}

function announcement({ name, user, start }: Command, durationMs: number): string {
  const length = start.kind === 'always' ? `for ${formatDuration(durationMs)}, or until Ctrl-C` : 'once';
  return `running ${name} as ${user} ${length}`;
}

function showStderr(bytes: Buffer): void {
  process.stderr.write(`${bytes.toString().replace(/\n$/, '').split('\n').map(printable).join('\n')}\n`);
}
