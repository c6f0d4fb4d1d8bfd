import { execFile, spawn } from 'node:child_process';
import { promisify } from 'node:util';
import type { JournalFilter } from '../config/command.js';
import { BatchQueue } from '../lines/batch-queue.js';
import { LineSplitter } from '../lines/splitter.js';
import { errnoOf, messageOf } from '../model/errors.js';
import { Rest } from '../os/rest.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import type { CheckpointPatch, FollowCheckpoint } from './checkpoint.js';
import type { Host, Reader, Sink, Standing } from './sink.js';

const RETRY_MS = 1000;
const STDERR_BYTES = 1024;
const CURSOR = /"__CURSOR" ?: ?"([\w=;]{1,512})"/g;
const OPTIONS = { env: { PATH: SYSTEM_PATH }, cwd: '/' };
const AS_JSON = ['--output=json', '--all', '--no-pager'];

export interface JournalOptions {
  readonly journal: JournalFilter;
  readonly from: 'start' | 'end';
  readonly checkpoint?: FollowCheckpoint | undefined;
}

const cursorsIn = (entries: string): string[] =>
  Array.from(entries.matchAll(CURSOR), ([, cursor = '']) => cursor);

/** An entry gets a new sequence number when it moves from /run to /var, but keeps its boot, times and hash. */
const isSameEntry = (a = '', b = ''): boolean => a.replace(/.*;b=/, '') === b.replace(/.*;b=/, '');

/** Follows systemd's journal through `journalctl`, which gives each entry as a line of JSON. */
export class JournalReader implements Reader {
  standing: Standing = { isWaiting: false, unreadBytes: 0, files: [] };
  /** The last entry that has been counted. An empty cursor is the journal's start. */
  #checkpoint: FollowCheckpoint['journal'];
  #sent: FollowCheckpoint['journal'];
  /** The last problem since an entry came. */
  #told: string | undefined;
  readonly #rest = new Rest();

  constructor(
    private readonly options: JournalOptions,
    private readonly host: Host,
  ) {
    this.#sent = this.#checkpoint = options.checkpoint?.journal;
  }

  takePatch(): CheckpointPatch | undefined {
    if (this.#checkpoint === this.#sent) return undefined;
    return {
      pattern: '',
      seenUntil: 0,
      changed: [],
      forgotten: [],
      journal: (this.#sent = this.#checkpoint),
    };
  }

  async run(): Promise<never> {
    for (;;) {
      await this.host.turn();
      const problem = await this.#attempt();
      if (problem) this.#report(`cannot follow the journal: ${problem}`, false);
      await this.host.turn();
      await this.#rest.for(RETRY_MS);
    }
  }

  wake(): void {
    this.#rest.wake();
  }

  /** Follows for as long as it can, and gives the problem that ended that. An empty journal is none. */
  async #attempt(): Promise<string | undefined> {
    let hasEntries: boolean;
    try {
      hasEntries = await this.#probe();
    } catch (error) {
      return complaintOf(error);
    }
    this.#report(undefined, !hasEntries);
    return hasEntries ? this.#follow() : undefined;
  }

  /** Rejects if the system's journal may not be read. Says whether it has any entry. */
  async #probe(): Promise<boolean> {
    const firstOf = async (...args: string[]): Promise<string | undefined> => {
      const asked = [...AS_JSON, '--output-fields=PRIORITY', '--lines=1', ...args];
      return cursorsIn((await promisify(execFile)('journalctl', asked, OPTIONS)).stdout)[0];
    };
    const newest = await firstOf('--system');
    const cursor = this.#checkpoint?.cursor;
    if (newest && cursor && !isSameEntry(cursor, await firstOf(`--cursor=${cursor}`))) {
      const message = 'entries of the journal may be lost: it no longer has the last one that was counted';
      this.host.notify({ message, isFailure: true });
    }
    this.#checkpoint ??= { cursor: (this.options.from === 'end' && newest && (await firstOf())) || '' };
    return newest !== undefined;
  }

  /** Returns why it ended. */
  async #follow(): Promise<string> {
    const { cursor = '', state } = this.#checkpoint ?? {};
    // `--after-cursor` would pass over the first match if the cursor's own entry is gone, or is no match.
    const args = [
      ...AS_JSON,
      '--follow',
      '--no-tail',
      cursor ? `--cursor=${cursor}` : '--since=@0',
      ...filterArgs(this.options.journal),
    ];
    const child = spawn('journalctl', args, { ...OPTIONS, stdio: ['ignore', 'pipe', 'pipe'] });
    let [stderr, hasEnded] = ['', false];
    child.stderr.on('data', (text) => (stderr = `${stderr}${text}`.slice(-STDERR_BYTES)));
    child.stdout.on('readable', () => this.wake());
    child.on('error', (error) => (stderr = error.message));
    child.on('close', () => {
      hasEnded = true;
      this.wake();
    });

    const sink = this.host.openSink({ id: 0, offset: 0, midway: cursor !== '', state });
    const { push, count } = this.#counting(sink, cursor);
    try {
      for (;;) {
        await this.host.turn();
        const chunk = child.stdout.read() as Buffer | null;
        if (chunk) push(chunk);
        else if (hasEnded) return stderr.trim() || 'journalctl has ended';
        else if (await this.#rest.for(sink.recordTimeoutMs)) continue;
        else sink.endRecord();
        await count();
      }
    } finally {
      child.kill();
    }
  }

  /** Passes on the entries after `start`, and moves the cursor as they are counted. */
  #counting(sink: Sink, start: string): { push: (chunk: Buffer) => void; count: () => Promise<void> } {
    const uncounted = new BatchQueue();
    let [isFirst, counted] = [true, 0];
    const splitter = new LineSplitter((bytes, kind) => {
      const first = isFirst && kind === 'lines' ? bytes.subarray(0, bytes.indexOf('\n') + 1) : undefined;
      const fresh =
        first && isSameEntry(cursorsIn(first.toString())[0], start) ? bytes.subarray(first.length) : bytes;
      isFirst = false;
      if (fresh.length > 0) this.#told = undefined;
      if (fresh.length > 0) sink.push(uncounted.add(fresh, kind), kind);
    });
    const noteCounted = (bytes: number, state: unknown): void => {
      const entries = Buffer.concat(uncounted.take(bytes - counted).map((batch) => batch.bytes));
      const cursor = cursorsIn(entries.toString('latin1', Math.max(0, entries.lastIndexOf('"__CURSOR"')))).at(
        -1,
      );
      counted = bytes;
      this.#checkpoint = { cursor: cursor ?? this.#checkpoint?.cursor ?? '', state };
    };
    return { push: (chunk) => splitter.push(chunk), count: () => sink.drain(noteCounted) };
  }

  #report(problem: string | undefined, isWaiting: boolean): void {
    if (problem && problem !== this.#told) this.host.notify({ message: problem, isFailure: true });
    this.#told = problem ?? this.#told;
    this.standing = { ...this.standing, problem, isWaiting };
    this.host.commit('now');
  }
}

function filterArgs(filter: JournalFilter): string[] {
  return Object.entries(filter).flatMap(([key, values]: [string, string | string[]]) =>
    [values].flat().map((value) => `--${key}=${value}`),
  );
}

function complaintOf(error: unknown): string {
  if (errnoOf(error) === 'ENOENT') return 'journalctl is not installed';
  const lastLine = (error as { stderr?: string }).stderr?.trim().split('\n').at(-1) || messageOf(error);
  return /permission/i.test(lastLine)
    ? `its user may not read it; add the user to the group systemd-journal (${lastLine})`
    : lastLine;
}
