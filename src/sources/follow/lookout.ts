import { statSync } from 'node:fs';

/** File times are coarse, so one scan may miss a change that leaves them as they were. A later one cannot. */
const SCANS_AFTER_CHANGE = 2;

/**
 * Tells when a scan would find nothing new, for a fraction of its cost. It needs no user's rights, since it
 * opens nothing, and what it sees decides only whether to scan.
 */
export class Lookout {
  #seen = '';
  #scansOwed = 0;
  #skipped = 0;

  /** Some changes show in none of the paths, such as one to the user's groups, so skipping has a limit. */
  constructor(private readonly mostSkipped: number) {}

  /** `paths` are the files and folders that the last scan looked at. */
  canSkipScan(paths: readonly string[]): boolean {
    const seen = paths.map(appearanceOf).join();
    if (seen !== this.#seen) this.#scansOwed = SCANS_AFTER_CHANGE;
    this.#seen = seen;
    if (this.#scansOwed-- <= 0 && this.#skipped++ < this.mostSkipped) return true;
    this.#skipped = 0;
    return false;
  }
}

function appearanceOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : 'absent';
  } catch {
    return 'hidden';
  }
}
