import { randomBytes } from 'node:crypto';
import { closeSync, ftruncateSync, lstatSync, openSync, renameSync, rmSync, writeSync } from 'node:fs';
import { PcpError } from '../model/errors.js';
import { EEXIST } from './refusal.js';

/** A name beside `path` that PCP's readers pass over. */
export function temporaryName(path: string): string {
  return `${path}-${randomBytes(4).toString('hex')}.tmp`;
}

/** A new file that is only appended to, or cut back after a failure. */
export class GrowingFile {
  size = 0;
  readonly #fd: number;

  /** Fails if the name is taken, and leaves nothing behind if the bytes cannot be written. */
  constructor(
    public path: string,
    mode: number,
    bytes: Uint8Array,
  ) {
    this.#fd = openSync(path, 'wx', mode);
    this.#orDiscard(() => this.append(bytes));
  }

  /** Creates a file that is never seen without its first bytes. */
  static publish(path: string, mode: number, bytes: Uint8Array): GrowingFile {
    if (lstatSync(path, { throwIfNoEntry: false })) throw new PcpError(EEXIST, `${path} already exists`);
    const file = new GrowingFile(temporaryName(path), mode, bytes);
    file.#orDiscard(() => file.rename(path));
    return file;
  }

  /** After a failure, `size` is as it was and the file may be longer. */
  append(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length;) {
      done += writeSync(this.#fd, bytes, done, bytes.length - done, this.size + done);
    }
    this.size += bytes.length;
  }

  truncate(size: number): void {
    ftruncateSync(this.#fd, size);
    this.size = size;
  }

  rename(path: string): void {
    renameSync(this.path, path);
    this.path = path;
  }

  close(): void {
    closeSync(this.#fd);
  }

  discard(): void {
    this.close();
    rmSync(this.path, { force: true });
  }

  #orDiscard(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.discard();
      throw error;
    }
  }
}
