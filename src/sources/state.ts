import { Checkpoints, type CheckpointPatch } from '../follow/checkpoint.js';
import { RETRY_MS, StateFile } from '../os/state-file.js';
import { nextTurn } from '../os/turns.js';
import { SeriesStore, type Definition } from '../series/store.js';
import { AppendedRecords } from './appended.js';
import { STATE_VERSION, parseState } from './state-format.js';

export interface StateEvents {
  warn(message: string): void;
  /** Once for each cause. */
  onSaveFailure(message: string): void;
}

/** A change to the totals, made at once. It gives the checkpoints that go with it, or false if it changed nothing. */
type Change = () => CheckpointPatch | undefined | false;

/**
 * A source's totals and checkpoints, in memory and on disk. Each change is appended in the same turn of the loop
 * as it is made, so no client can see a value that a kill would take back.
 */
export class SourceState {
  readonly store: SeriesStore;
  checkpoints: Checkpoints | undefined;
  /** Why the last save failed. Values are served all the same, and saving is tried again. */
  failure: string | undefined;
  #disk: { readonly file: StateFile<unknown>; readonly appended: AppendedRecords } | undefined;
  /** Records can be appended only to a `current` file. */
  #saved: 'absent' | 'stale' | 'current';
  /** Whether the state file alone lacks anything. */
  #isDirty = false;
  #queue: Promise<unknown> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;

  /** Without a path, nothing is loaded or saved. Throws `UnreadableState`. */
  constructor(
    definition: Definition,
    path: string | undefined,
    private readonly events: StateEvents,
  ) {
    const appended = new AppendedRecords(path ?? '');
    const parse = (
      json: Record<string, unknown>,
    ): { store: SeriesStore; follow: Checkpoints | undefined } => {
      const records = appended.read();
      const { totals, follow } = parseState(json, records);
      const store = new SeriesStore(definition, { saved: totals });
      this.#isDirty = records.length > 0;
      return { store, follow };
    };
    const file =
      path === undefined
        ? undefined
        : new StateFile(path, { version: STATE_VERSION, parse }, (message) => events.warn(message));
    const loaded = file?.load();
    this.store = loaded?.store ?? new SeriesStore(definition);
    this.checkpoints = loaded?.follow;
    this.#disk = file && { file, appended };
    // The definitions may have changed since it was written.
    this.#saved = loaded ? 'stale' : 'absent';
  }

  /** Makes changes one after another, each in a turn of its own. One that `isEmpty` only keeps its place in that order. */
  commit(change: Change, isEmpty = false): Promise<void> {
    return this.#inOrder(async () => {
      const needsRewrite = this.#saved === 'stale' || this.#disk?.appended.isLong;
      if (needsRewrite && !isEmpty && !this.failure) await this.#rewrite();
      await nextTurn();
      const follow = change();
      if (follow === false || isEmpty) return;
      if (follow) (this.checkpoints ??= new Checkpoints()).applyPatch(follow);
      this.#isDirty = true;
      this.#save(follow);
    });
  }

  redefine(definition: Definition): void {
    this.store.redefine(definition);
    this.#outdate();
  }

  /** For a command that no longer follows files. */
  forgetCheckpoints(): void {
    if (!this.checkpoints) return;
    this.checkpoints = undefined;
    this.#outdate();
  }

  /** Leaves the state file complete, after the changes that wait. */
  close(): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#isDirty) await this.#rewrite();
      this.#release();
    });
  }

  /** As `close`, but before it returns, and without the changes that wait. */
  closeNow(): void {
    if (this.#isDirty) this.#attempt(() => this.#writeNow(true));
    this.#release();
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #outdate(): void {
    if (this.#saved !== 'absent') this.#saved = 'stale';
    this.#isDirty = true;
  }

  #save(follow: CheckpointPatch | undefined): void {
    if (!this.#disk || this.failure) return;
    const { appended } = this.#disk;
    this.#attempt(() => {
      // A first file has nothing to lose to a power cut. A stale one has been redefined during its rewrite.
      if (this.#saved === 'absent' || this.#saved === 'stale') return this.#writeNow(false);
      appended.append({ totals: this.store.takePatch(), follow });
    });
  }

  #writeNow(flush: boolean): void {
    this.#disk?.file.saveNow(this.#capture(), { flush });
    this.#disk?.appended.restart();
    // What was not flushed is written again at the end.
    this.#isDirty = !flush;
  }

  async #rewrite(): Promise<void> {
    const disk = this.#disk;
    try {
      await disk?.file.save(this.#capture());
      if (this.#disk) disk?.appended.restart();
      this.#isDirty = this.#saved === 'stale';
      this.failure = undefined;
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  #capture(): object {
    this.store.takePatch();
    this.#saved = 'current';
    return { totals: this.store.snapshot(), follow: this.checkpoints };
  }

  #attempt(save: () => void): void {
    try {
      save();
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  #noteFailure(error: unknown): void {
    if (!this.#disk) return;
    const failure = this.#disk.file.describeFailure(error);
    if (failure !== this.failure) this.events.onSaveFailure(failure);
    this.failure = failure;
    this.#saved = 'stale';
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => void this.#inOrder(() => this.#rewrite()), RETRY_MS).unref();
  }

  #release(): void {
    clearTimeout(this.#retry);
    this.#disk = undefined;
  }
}
