import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PcpError, errnoOf } from '../model/errors.js';
import { GrowingFile, temporaryName } from './growing-file.js';
import { MetaFile } from './meta-file.js';
import { EEXIST } from './refusal.js';

/** Whole records for each file. What starts a file includes its label. */
export interface Batch {
  readonly volume: number;
  readonly meta: Uint8Array;
  readonly data: Uint8Array;
  readonly index: Uint8Array;
}

/** What follows `BASE.` in an archive's file names, compressed or not. */
const ARCHIVE_SUFFIX = /^(meta|index|\d+)(\.(xz|lzma|bz2?|gz|[zZ]|zst))?$/;

/** Makes the folder, and throws now if an archive could not be created there later. */
export function prepareBase(base: string): void {
  const folder = dirname(base);
  makeFolder(folder);
  if (statSync(base, { throwIfNoEntry: false })?.isDirectory()) {
    throw new PcpError(
      EEXIST,
      `${base} is a folder: name an archive within it, such as ${join(base, 'web')}`,
    );
  }
  const prefix = `${basename(base)}.`;
  const isOurs = (name: string): boolean =>
    name.startsWith(prefix) && ARCHIVE_SUFFIX.test(name.slice(prefix.length));
  const taken = readdirSync(folder).find(isOurs);
  if (taken)
    throw new PcpError(EEXIST, `${join(folder, taken)} already exists, and an archive is never overwritten`);
  new GrowingFile(temporaryName(`${base}.index`), 0o600, new Uint8Array()).discard();
}

// Node's recursive mkdir never returns for a path below /proc.
function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder));
  try {
    mkdirSync(folder);
  } catch (error) {
    if (errnoOf(error) !== 'EEXIST') throw error;
  }
}

/** An archive's open files. Each batch is written whole or not at all, in an order that survives a kill. */
export class FileSet {
  readonly #meta: MetaFile;
  readonly #index: GrowingFile;
  #data: GrowingFile;
  #volume = 0;

  constructor(
    private readonly base: string,
    private readonly mode: number,
    first: Batch,
  ) {
    // Creating the index claims the name against other writers. `.meta` is last, as it makes the archive visible.
    this.#index = new GrowingFile(`${base}.index`, mode, first.index);
    let data: GrowingFile | undefined;
    try {
      this.#data = data = GrowingFile.publish(`${base}.0`, mode, first.data);
      this.#meta = new MetaFile(`${base}.meta`, mode, first.meta);
    } catch (error) {
      data?.discard();
      this.#index.discard();
      throw error;
    }
  }

  append({ volume, meta, data, index }: Batch): void {
    const sizes = [this.#index, this.#data, this.#meta].map((file) => [file, file.size] as const);
    let next: GrowingFile | undefined;
    try {
      this.#meta.append(meta);
      if (volume === this.#volume) this.#data.append(data);
      else next = GrowingFile.publish(`${this.base}.${volume}`, this.mode, data);
      this.#index.append(index);
    } catch (error) {
      next?.discard();
      for (const [file, size] of sizes) file.truncate(size);
      throw error;
    }
    if (!next) return;
    this.#data.close();
    this.#data = next;
    this.#volume = volume;
  }

  close(): void {
    for (const file of [this.#index, this.#data, this.#meta]) file.close();
  }
}
