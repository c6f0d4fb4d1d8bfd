import { statSync, type Stats } from 'node:fs';

/** File times are coarse, so one scan may miss a change that leaves them as they were. A later one cannot. */
const SCANS_AFTER_CHANGE = 2;

/**
 * Tells when a scan would find nothing new, for a fraction of its cost. It needs no user's rights, since it
 * opens nothing, and what it sees decides only whether to scan.
 */
export class Lookout {
  #seen: readonly (Stats | undefined)[] = [];
  #scansOwed = 0;
  #skipped = 0;

  /** Some changes show in none of the paths, such as one to the user's groups, so skipping has a limit. */
  constructor(private readonly mostSkipped: number) {}

  /** `paths` are the files and folders that the last scan looked at. */
  canSkipScan(paths: readonly string[]): boolean {
    const seen = paths.map(appearanceOf);
    const same =
      seen.length === this.#seen.length && seen.every((now, at) => looksAlike(now, this.#seen[at]));
    if (!same) this.#scansOwed = SCANS_AFTER_CHANGE;
    this.#seen = seen;
    if (this.#scansOwed-- <= 0 && this.#skipped++ < this.mostSkipped) return true;
    this.#skipped = 0;
    return false;
  }
}

function appearanceOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function looksAlike(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.ino === b?.ino && a?.size === b?.size && a?.ctimeMs === b?.ctimeMs;
}
