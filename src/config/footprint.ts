import { lstatSync, type Stats } from 'node:fs';
import type { Step } from './trace-path.js';

const ROUTE_FIELDS = ['dev', 'ino', 'mode', 'uid', 'gid'] as const;
const CONTENT_FIELDS = [...ROUTE_FIELDS, 'size', 'mtimeMs', 'ctimeMs'] as const;

/** Everything that a scan looked at, so that one `lstat` each can tell whether another scan would differ. */
export class Footprint {
  private readonly seen = new Map<string, { stats?: Stats; fields: readonly (keyof Stats)[] }>();

  /** For what was only passed through, where other files come and go. */
  addRoute(steps: readonly Step[]): void {
    for (const { path, stats } of steps) {
      // A new symlink often gets the inode of the one that it replaces.
      const fields = stats?.isSymbolicLink() ? CONTENT_FIELDS : ROUTE_FIELDS;
      if (!this.seen.has(path)) this.seen.set(path, { stats, fields });
    }
  }

  addContents({ path, stats }: Step): void {
    if (this.seen.get(path)?.fields !== CONTENT_FIELDS)
      this.seen.set(path, { stats, fields: CONTENT_FIELDS });
  }

  /** Synchronous, as these inodes are always in the kernel's cache and waking pool threads costs far more. */
  hasChanged(): boolean {
    for (const [path, { stats, fields }] of this.seen) {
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
