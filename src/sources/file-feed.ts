import { once } from 'node:events';
import type { Following } from '../config/command.js';
import { followedText } from '../config/describe.js';
import type { StopCause } from '../process/ending.js';
import { Commits } from './commits.js';
import type { Feed, FeedContext } from './feed.js';
import type { Job, Placement } from './job.js';
import { networkMountOf } from './network-mounts.js';
import type { Assignment, Commit } from './worker/protocol.js';

/** Has a worker follow a command's files, or the journal. */
export class FileFeed implements Feed, Job {
  readonly user: string;
  readonly ready: Promise<void>;
  readonly done: Promise<void>;
  readonly #commits: Commits;
  readonly #placement: Placement;
  #announce: (() => void) | undefined;
  #isWatched = false;

  constructor(
    private readonly context: FeedContext,
    private readonly action: Following,
  ) {
    const { command, observer, workers, signal } = context;
    this.user = command.user;
    this.#commits = new Commits(context, (order) => this.#placement.send(order));
    this.ready = new Promise((resolve) => (this.#announce = resolve));
    this.#placement = workers.place(this);
    signal.addEventListener('abort', () => this.#placement.remove());
    this.done = once(signal, 'abort').then(() => {
      this.#noteStart();
      observer.ended(command, { ...(signal.reason as StopCause), status: 0 });
    });
  }

  get unreadBytes(): number {
    return this.context.activity.standing?.unreadBytes ?? 0;
  }

  whenRulesMayChange(redefine: () => void): void {
    redefine();
    this.#placement.restart();
  }

  noteReader(): void {
    const isWatched = this.context.observer.isWatched(this.context.command);
    if (isWatched !== this.#isWatched) this.#placement.send({ type: 'watch', isWatched });
    this.#isWatched = isWatched;
  }

  explain(): void {
    this.#placement.send({ type: 'explain' });
  }

  mount(): string | undefined {
    const files = this.context.state.checkpoints?.files.values() ?? [];
    return networkMountOf(
      this.action.patterns,
      Array.from(files, ({ path }) => path),
    );
  }

  assignment(): Assignment {
    const { command, observer, state } = this.context;
    const checkpoint = state.checkpoints?.toJSON();
    const work = { ...this.action, checkpoint };
    return { ...this.#commits.rules(), work, isWatched: (this.#isWatched = observer.isWatched(command)) };
  }

  onCommit(commit: Commit, bytes: Buffer, isCurrent: () => boolean): Promise<void> {
    const { command, observer } = this.context;
    if (commit.watched.reduce((sum, [size]) => sum + size, 0) !== bytes.length)
      throw new Error('its lines are cut');
    return this.#commits.apply(commit, isCurrent, () => {
      this.#noteStart();
      let at = 0;
      for (const [size, kind] of commit.watched)
        observer.output(command, bytes.subarray(at, (at += size)), kind, 'stdout');
      observer.unwatched?.(command, commit.unwatched);
      this.noteReader();
    });
  }

  onTrouble(message: string | undefined): void {
    this.#noteStart();
    this.#commits.noteTrouble(message && `cannot follow ${followedText(this.action)}: ${message}`);
  }

  /** Not before the first commit, so that whatever is written after the start is announced will be read. */
  #noteStart(): void {
    if (this.#announce) this.context.observer.started(this.context.command);
    this.#announce?.();
    this.#announce = undefined;
  }
}
