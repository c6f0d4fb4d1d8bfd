import { MAX_CHECKPOINTS } from '../follow/checkpoint.js';
import type { SourceState } from './state.js';
import type { FeedContext } from './feed.js';
import type { Placement } from './job.js';
import { deltaCodec, type DeltaCodec } from './worker/delta-codec.js';
import type { Assignment, Commit } from './worker/protocol.js';

/** With room to spare above what a parser's own limits allow. */
const MAX_REMEMBERED_BYTES = 64 * 2 ** 20;
const ENTRY_BYTES = 128;

/** What the jobs of files and of commands have in common: the rules that a task gets, and the way its commits are applied. */
export class Commits {
  #codec: DeltaCodec = deltaCodec({});

  constructor(
    private readonly context: FeedContext,
    private readonly send: Placement['send'],
  ) {}

  /** Call it for each new task. */
  rules(): Pick<Assignment, 'spec' | 'remembered'> {
    const spec = this.context.spec();
    this.#codec = deltaCodec(spec?.metrics ?? {});
    this.context.activity.noteTask();
    return { spec, remembered: [...this.context.state.store.remembered] };
  }

  /** Throws or rejects for one that makes no sense, and then nothing is applied. `alongside` is called in the same turn as the totals change. */
  apply(commit: Commit, isCurrent: () => boolean, alongside: () => void): Promise<void> {
    const { command, observer, state, activity } = this.context;
    const { follow, output, notices } = commit;
    const delta = this.#codec.decode(commit.delta);
    const hasCounted = delta.counts.lines + delta.changes.length + delta.remembered.size > 0;
    const change = (): typeof follow | false => {
      if (!isCurrent()) return false;
      if (keepsTooMuch(state, commit)) throw new Error('it keeps too much');
      if (this.context.spec()) state.store.apply(delta);
      for (const roster of state.store.takeRosters()) this.send({ type: 'roster', roster });
      activity.noteCommit(commit, delta.counts.lines);
      this.noteTrouble(undefined);
      for (const { message, isFailure } of notices) observer.notice(command, message, isFailure);
      alongside();
      return follow;
    };
    return state.commit(change, !hasCounted && !follow && !output?.hasEnded);
  }

  /** Each new cause is a failure. */
  noteTrouble(message: string | undefined): void {
    const { command, observer, activity } = this.context;
    if (message !== undefined && message !== activity.trouble) observer.notice(command, message, true);
    activity.trouble = message;
  }
}

function keepsTooMuch({ checkpoints, store }: SourceState, { follow, delta }: Commit): boolean {
  const has = (id: number): boolean => checkpoints?.files.has(id) ?? false;
  const added = follow?.changed.filter(({ id }) => !has(id)).length ?? 0;
  const gone = new Set(follow?.forgotten.filter(has)).size;
  if ((checkpoints?.files.size ?? 0) + added - gone > MAX_CHECKPOINTS) return true;
  let bytes = 0;
  if (delta.remembered.length > 0)
    for (const [key, stored] of store.remembered) bytes += ENTRY_BYTES + key.length + stored.length;
  return bytes > MAX_REMEMBERED_BYTES;
}
