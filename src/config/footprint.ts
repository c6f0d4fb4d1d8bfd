import { lstatSync, type Stats } from 'node:fs';
import type { Step } from './trace-path.js';

const IDENTITY_FIELDS = ['dev', 'ino', 'mode', 'uid', 'gid'] as const;
const CONTENT_FIELDS = [...IDENTITY_FIELDS, 'size', 'mtimeMs', 'ctimeMs'] as const;

/** Everything that a scan looked at, so that one `lstat` each can tell whether another scan would differ. */
export class Footprint {
  readonly #seen = new Map<string, { stats?: Stats; fields: readonly (keyof Stats)[] }>();

  addSteps(steps: readonly Step[]): void {
    for (const { path, stats } of steps) {
      // In a folder that is only passed through, other files come and go.
      const fields = stats?.isDirectory() ? IDENTITY_FIELDS : CONTENT_FIELDS;
      if (!this.#seen.has(path)) this.#seen.set(path, { stats, fields });
    }
  }

  addListedFolder({ path, stats }: Step): void {
    this.#seen.set(path, { stats, fields: CONTENT_FIELDS });
  }

  /** Synchronous, as these inodes stay in the kernel's cache and waking pool threads costs far more. */
  hasChanged(): boolean {
    for (const [path, { stats, fields }] of this.#seen) {
      const now = statsOf(path);
      if (fields.some((field) => now?.[field] !== stats?.[field])) return true;
    }
    return false;
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
