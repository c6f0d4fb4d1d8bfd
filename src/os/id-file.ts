import { setTimeout as delay } from 'node:timers/promises';
import { RETRY_MS, StateFile, type StateFormat } from './state-file.js';

/** A state file of ids that clients are about to learn. It goes on trying until the latest are on disk. */
export class IdFile<State extends object> {
  /** Why the last try failed. */
  failure: string | undefined;
  readonly #file: StateFile<State>;
  #unsaved: State | undefined;

  /** `onFailure` is told once of each cause. */
  constructor(
    path: string,
    format: StateFormat<State>,
    warn: (message: string) => void,
    private readonly onFailure = warn,
  ) {
    this.#file = new StateFile(path, format, warn);
  }

  /** Throws `UnreadableState`. */
  load(): State | undefined {
    return this.#file.load();
  }

  /** Writes the file at once, so that no client learns an id that a crash could undo. It is flushed to the disk later. */
  save(state: State): void {
    const isSaving = this.#unsaved !== undefined;
    this.#unsaved = state;
    this.#saveNow(false);
    if (!isSaving) void this.#keepSaving();
  }

  /** The last try, as the agent stops. */
  close(): void {
    this.#saveNow(true);
  }

  #saveNow(flush: boolean): void {
    try {
      if (this.#unsaved) this.#file.saveNow(this.#unsaved, { flush });
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  async #keepSaving(): Promise<void> {
    for (let state = this.#unsaved; state; state = this.#unsaved) {
      try {
        await this.#file.save(state);
        this.failure = undefined;
        if (state === this.#unsaved) this.#unsaved = undefined;
      } catch (error) {
        this.#noteFailure(error);
        await delay(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  #noteFailure(error: unknown): void {
    const failure = this.#file.describeFailure(error);
    if (failure !== this.failure) this.onFailure(failure);
    this.failure = failure;
  }
}
