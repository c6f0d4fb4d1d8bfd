import * as fs from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;

export interface StateFormat<State> {
  readonly version: number;
  /** Checks what was saved by this or an earlier version, and throws if it is damaged. */
  parse(saved: Record<string, unknown>, version: number): State;
}

/** A versioned JSON file that only its owner can touch, and that is replaced in one step. It never throws. */
export class StateFile<State extends object> {
  #unsaved: string | undefined;
  #saving: Promise<void> | undefined;
  #directSaves = 0;
  #lastFailure: string | undefined;

  constructor(
    private readonly path: string,
    private readonly format: StateFormat<State>,
    private readonly warn: (message: string) => void,
  ) {}

  /** Undefined if there is none. One that cannot be used is set aside, not overwritten. */
  load(): State | undefined {
    let text: string;
    try {
      checkPrivate(fs.statSync(dirname(this.path)), dirname(this.path));
      text = readPrivate(this.path);
    } catch (error) {
      if (errnoOf(error) !== 'ENOENT') this.warn(`cannot read ${this.path}: ${messageOf(error)}`);
      return undefined;
    }
    try {
      const saved = JSON.parse(text) as Record<string, unknown>;
      const { version } = saved;
      if (typeof version !== 'number' || version < 1 || version > this.format.version) {
        throw new Error(`its version is not one from 1 to ${this.format.version}`);
      }
      return this.format.parse(saved, version);
    } catch (error) {
      this.#setAside(messageOf(error));
      return undefined;
    }
  }

  /** Saves off the loop, through to the disk. Of several calls during one write, only the last is written. */
  save(state: State): Promise<void> {
    this.#unsaved = this.#serialise(state);
    return (this.#saving ??= this.#writeUnsaved());
  }

  /** Saves before returning, without waiting for the disk: for when the process may be killed at any moment. */
  saveNow(state: State): void {
    this.#unsaved = undefined;
    this.#directSaves++;
    try {
      const draft = this.#clearDraft('now');
      fs.writeFileSync(draft, this.#serialise(state), { flag: 'wx', mode: 0o600 });
      this.#publish(draft);
    } catch (error) {
      this.#reportFailure(error);
    }
  }

  async #writeUnsaved(): Promise<void> {
    await Promise.resolve(); // Lets `save` record this promise before it can finish.
    for (let text = this.#unsaved; text !== undefined; text = this.#unsaved) {
      this.#unsaved = undefined;
      const directSaves = this.#directSaves;
      try {
        const draft = this.#clearDraft('new');
        const file = await open(draft, O_WRONLY | O_CREAT | O_EXCL, 0o600);
        await file
          .writeFile(text)
          .then(() => file.datasync())
          .finally(() => file.close());
        // A direct save in the meantime holds newer state.
        if (directSaves === this.#directSaves) this.#publish(draft);
        else fs.rmSync(draft);
      } catch (error) {
        this.#reportFailure(error);
      }
    }
    this.#saving = undefined;
  }

  #serialise(state: State): string {
    return `${JSON.stringify({ version: this.format.version, ...state })}\n`;
  }

  #clearDraft(suffix: string): string {
    const folder = dirname(this.path);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    checkPrivate(fs.statSync(folder), folder);
    const draft = `${this.path}.${suffix}`;
    fs.rmSync(draft, { force: true });
    return draft;
  }

  #publish(draft: string): void {
    fs.renameSync(draft, this.path);
    this.#lastFailure = undefined;
  }

  /** Once per cause, since saves come every second. */
  #reportFailure(error: unknown): void {
    const failure = messageOf(error);
    if (failure !== this.#lastFailure) this.warn(`cannot save ${this.path}: ${failure}`);
    this.#lastFailure = failure;
  }

  #setAside(reason: string): void {
    const aside = `${this.path}.damaged-${Date.now()}`;
    try {
      fs.renameSync(this.path, aside);
      this.warn(`${this.path} is damaged (${reason}); it was set aside as ${aside}`);
    } catch (error) {
      this.warn(`${this.path} is damaged (${reason}), and cannot be set aside: ${messageOf(error)}`);
    }
  }
}

function checkPrivate({ uid, mode }: fs.Stats, path: string): void {
  if (uid !== process.geteuid?.() || mode & 0o022) throw new Error(`another user can write ${path}`);
}

function readPrivate(path: string): string {
  const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    checkPrivate(fs.fstatSync(fd), path);
    return fs.readFileSync(fd, 'utf8');
  } finally {
    fs.closeSync(fd);
  }
}
