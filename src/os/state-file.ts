import * as fs from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import { jsonPieces } from '../model/json-pieces.js';
import { lookupLane } from './lookup-lane.js';

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
/** How long to wait before a load or a save that failed is tried again. */
export const RETRY_MS = 1000;
const WRITE_BYTES = 64 * 1024;

export interface StateFormat<State> {
  readonly version: number;
  /** Checks what was saved by this or an earlier version, and throws if it is damaged. */
  parse(saved: Record<string, unknown>, version: number): State;
}

/** A file is there, but what it holds is unknown or not to be trusted. It must not be written over. */
export class UnreadableState extends Error {
  constructor(path: string, cause: unknown) {
    super(`cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Account lookups share the pool's threads, so thousands of saves must not take them all. */
const inTurn = lookupLane(4, (write: () => Promise<void>) => write());

/** A versioned JSON file that only its owner can touch, and that is replaced in one step. */
export class StateFile<State> {
  /** Numbers the saves, so that a slow one does not replace the file after a later one has. */
  #saves = 0;

  constructor(
    private readonly path: string,
    private readonly format: StateFormat<State>,
    private readonly warn: (message: string) => void,
  ) {}

  /** Undefined if there is none, or if it was damaged and has been set aside. Throws `UnreadableState`. */
  load(): State | undefined {
    const text = readPrivate(this.path);
    if (text === undefined) return undefined;
    try {
      const saved = JSON.parse(text) as Record<string, unknown>;
      const { version } = saved;
      if (typeof version !== 'number' || version < 1 || version > this.format.version) {
        throw new Error(`its version is not one from 1 to ${this.format.version}`);
      }
      return this.format.parse(saved, version);
    } catch (error) {
      if (error instanceof UnreadableState) throw error;
      this.#setAside(messageOf(error));
      return undefined;
    }
  }

  /** Saves a little at a time, through to the disk. Until it settles, `state` must not change, nor this be called again. */
  save(state: object): Promise<void> {
    const number = ++this.#saves;
    return inTurn(async () => {
      const draft = this.#clearDraft('new');
      const file = await open(draft, 'wx', 0o600);
      try {
        for (const text of jsonPieces({ version: this.format.version, ...state }, WRITE_BYTES))
          await file.writeFile(text);
        await file.datasync();
      } finally {
        await file.close();
      }
      if (number === this.#saves) fs.renameSync(draft, this.path);
      else fs.rmSync(draft);
    });
  }

  /** Saves before returning. Without `flush` it does not wait for the disk, so it outlasts a kill but not a power cut. */
  saveNow(state: object, { flush }: { flush: boolean }): void {
    const draft = this.#clearDraft('now');
    const text = `${JSON.stringify({ version: this.format.version, ...state })}\n`;
    fs.writeFileSync(draft, text, { flag: 'wx', mode: 0o600, flush });
    fs.renameSync(draft, this.path);
    this.#saves++;
  }

  /** The same words for one cause, whichever draft met it. */
  describeFailure(error: unknown): string {
    return `cannot save ${this.path}: ${messageOf(error).replace(/, \w+ '.*/, '')}`;
  }

  #clearDraft(suffix: string): string {
    const folder = dirname(this.path);
    makePrivateFolder(folder);
    const draft = `${this.path}.${suffix}`;
    fs.rmSync(draft, { force: true });
    return draft;
  }

  #setAside(reason: string): void {
    const aside = `${this.path}.damaged-${Date.now()}`;
    try {
      fs.renameSync(this.path, aside);
    } catch (error) {
      throw new UnreadableState(
        this.path,
        `it is damaged (${reason}), and cannot be set aside: ${messageOf(error)}`,
      );
    }
    this.warn(`${this.path} is damaged (${reason}); it was set aside as ${aside}`);
  }
}

/** Throws unless only this user can write it. */
export function makePrivateFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  checkPrivate(fs.statSync(folder), folder);
}

function checkPrivate({ uid, mode }: fs.Stats, path: string): void {
  if (uid !== process.geteuid?.() || mode & 0o022) throw new Error(`another user can write ${path}`);
}

/** Undefined if there is no such file. Throws `UnreadableState`. */
export function readPrivate(path: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    checkPrivate(fs.statSync(dirname(path)), dirname(path));
    checkPrivate(fs.fstatSync(fd), path);
    return fs.readFileSync(fd, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '')) return undefined;
    throw new UnreadableState(path, error);
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}
