import { once } from 'node:events';
import type { Action } from '../config/command.js';
import type { Account } from '../os/accounts.js';
import { accountOf, type Feed } from './feed.js';
import { Follower } from './follow/follower.js';
import type { Sink } from './follow/log-file.js';
import type { Bookmark, Place } from './follow/position.js';
import { failedToStart, type StopCause } from '../process/ending.js';

/** So that a change to the user's groups takes effect without a restart. */
const ACCOUNT_LIFE_MS = 30_000;

export interface FileFeed extends Feed {
  readonly action: Extract<Action, { kind: 'follow' }>;
  readonly bookmark: Bookmark | undefined;
  readonly warn: (message: string) => void;
  /** A file was opened, truncated or closed (`true`), or read further. */
  readonly onProgress: (filesChanged: boolean) => void;
}

/** Follows a command's files. `bookmark` agrees with the totals at every moment. */
export function feedFromFiles(feed: FileFeed): { done: Promise<void>; bookmark: () => Bookmark | undefined } {
  const { command, action, observer, tally, signal } = feed;
  const account = new RecentAccount(feed);
  const follower = new Follower({
    ...action,
    bookmark: feed.bookmark,
    warn(message) {
      feed.warn(message);
      observer.failed?.(command, failedToStart(message));
    },
    onAbsence: () => feed.warn(`no file matches ${action.pattern}; waiting for one`),
    rights: () => account.get(),
    openSink: (place) => observedSink(feed, place),
    pause(filesChanged) {
      feed.onProgress(filesChanged);
      return tally.drain(signal);
    },
  });
  signal.addEventListener('abort', () => follower.stop());

  async function run(): Promise<void> {
    await Promise.race([account.refresh(), once(signal, 'abort')]);
    // A local file is first scanned at once, so whatever is written after the start is announced will be read.
    const following = follower.run();
    observer.started(command);
    await following;
    tally.dropUnfinished();
    observer.ended(command, { ...(signal.reason as StopCause), status: 0 });
  }
  return { done: run(), bookmark: () => follower.bookmark };
}

function observedSink({ command, observer, tally }: Feed, place: Place): Sink {
  const sink = tally.open(place);
  const count = sink.push;
  const push: Sink['push'] = (bytes, kind) => {
    observer.output(command, bytes, kind, 'stdout');
    count(bytes, kind);
  };
  return Object.assign(sink, { push });
}

/** A scan cannot wait for the name service, so it uses the last answer. */
class RecentAccount {
  #answer: Account | Error = new Error('the user has not been looked up');
  #staleAt = Infinity;

  constructor(private readonly feed: Feed) {}

  get(): Account {
    if (performance.now() >= this.#staleAt) void this.refresh();
    if (this.#answer instanceof Error) throw this.#answer;
    return this.#answer;
  }

  async refresh(): Promise<void> {
    this.#staleAt = Infinity;
    this.#answer = await accountOf(this.feed.command).catch((error: Error) => error);
    this.#staleAt = this.#answer instanceof Error ? 0 : performance.now() + ACCOUNT_LIFE_MS;
  }
}
