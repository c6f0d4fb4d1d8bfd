import { linkSync, readFileSync, rmSync } from 'node:fs';
import { GrowingFile, temporaryName } from './growing-file.js';

const PAGE_BYTES = 4096;

/**
 * `.meta`, where half a record makes the whole archive unreadable. SIGKILL can stop a write between pages, so an
 * append that crosses one goes to a spare copy, which then changes places with the file. Both copies get every
 * append: the cost stays linear, and a reader that has either open misses nothing.
 */
export class MetaFile {
  #file: GrowingFile;
  #spare: GrowingFile | undefined;

  constructor(
    private readonly path: string,
    private readonly mode: number,
    bytes: Uint8Array,
  ) {
    this.#file = GrowingFile.publish(path, mode, bytes);
  }

  get size(): number {
    return this.#file.size;
  }

  append(bytes: Uint8Array): void {
    if ((this.size % PAGE_BYTES) + bytes.length <= PAGE_BYTES) this.#file.append(bytes);
    else {
      const spare = (this.#spare ??= new GrowingFile(
        temporaryName(this.path),
        this.mode,
        readFileSync(this.path),
      ));
      spare.append(bytes);
      this.#swapIn(spare);
    }
    this.#spare?.append(bytes);
  }

  truncate(size: number): void {
    this.#file.truncate(size);
    this.#spare?.truncate(size);
  }

  close(): void {
    this.#spare?.discard();
    this.#file.close();
  }

  #swapIn(spare: GrowingFile): void {
    const old = this.#file;
    const oldName = secondName(this.path);
    try {
      spare.rename(this.path);
    } catch (error) {
      if (oldName) rmSync(oldName);
      throw error;
    }
    this.#file = spare;
    this.#spare = oldName ? old : undefined;
    if (oldName) old.path = oldName;
    else old.close();
  }
}

/** Undefined on a file system with no hard links, where each spare is then a fresh copy. */
function secondName(path: string): string | undefined {
  const name = temporaryName(path);
  try {
    linkSync(path, name);
    return name;
  } catch {
    return undefined;
  }
}
