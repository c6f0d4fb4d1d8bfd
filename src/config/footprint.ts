import { lstatSync, type Stats } from 'node:fs';
import type { Step } from './trace-path.js';

const IDENTITY_FIELDS = ['dev', 'ino', 'mode', 'uid', 'gid'] as const;
const CONTENT_FIELDS = [...IDENTITY_FIELDS, 'size', 'mtimeMs', 'ctimeMs'] as const;

type Sightings = Map<string, { stats?: Stats; fields: readonly (keyof Stats)[] }>;

/** Everything that a scan looked at, so that one `lstat` each can tell whether another scan would differ. */
export class Footprint {
  private readonly regularFiles: Sightings = new Map();
  /** Folders, symlinks and whatever was missing. */
  private readonly route: Sightings = new Map();

  addSteps(steps: readonly Step[]): void {
    for (const { path, stats } of steps) {
      const sightings = stats?.isFile() ? this.regularFiles : this.route;
      // In a folder that is only passed through, other files come and go.
      const fields = stats?.isDirectory() ? IDENTITY_FIELDS : CONTENT_FIELDS;
      if (!sightings.has(path)) sightings.set(path, { stats, fields });
    }
  }

  addListedFolder({ path, stats }: Step): void {
    this.route.set(path, { stats, fields: CONTENT_FIELDS });
  }

  files(): string[] {
    return [...this.regularFiles.keys()];
  }

  routeHasChanged(): boolean {
    return differs(this.route);
  }

  hasChanged(): boolean {
    return differs(this.route) || differs(this.regularFiles);
  }
}

/** Synchronous, as these inodes stay in the kernel's cache and waking pool threads costs far more. */
function differs(sightings: Sightings): boolean {
  for (const [path, { stats, fields }] of sightings) {
    const now = statsOf(path);
    if (fields.some((field) => now?.[field] !== stats?.[field])) return true;
  }
  return false;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
