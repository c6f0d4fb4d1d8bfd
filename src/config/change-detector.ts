import { watch, type FSWatcher } from 'node:fs';
import { dirname } from 'node:path';
import type { Footprint } from './footprint.js';

const FEW_FILES = 8;
const POLLS_PER_FULL_LOOK = 20;
/** A busy neighbour, such as a log in the same folder, must not cost a look for each write. */
const STIR_GAP_MS = 500;

/**
 * Makes a poll cheap however many files there are. Folders and symlinks are looked at each time. Many files are
 * looked at when inotify reports a stir beside them, and now and then for what it misses, such as a write over NFS.
 */
export class ChangeDetector {
  private readonly watchers: FSWatcher[] = [];
  private reliesOnInotify: boolean;
  private pollsUntilFullLook = 0;
  private stirredAt = -Infinity;

  /** `onStir` suggests a poll ahead of its time. */
  constructor(
    private readonly footprint: Footprint,
    private readonly onStir?: () => void,
  ) {
    const files = footprint.files();
    this.reliesOnInotify = files.length > FEW_FILES;
    try {
      for (const folder of new Set(files.map((file) => dirname(file)))) {
        const watcher = watch(folder, { persistent: false }, () => this.stir());
        this.watchers.push(watcher.on('error', () => this.close()));
      }
    } catch {
      this.close();
    }
  }

  poll(): boolean {
    if (this.reliesOnInotify && this.pollsUntilFullLook-- > 0) return this.footprint.routeHasChanged();
    this.pollsUntilFullLook = POLLS_PER_FULL_LOOK - 1;
    return this.footprint.hasChanged();
  }

  close(): void {
    this.reliesOnInotify = false;
    for (const watcher of this.watchers) watcher.close();
  }

  private stir(): void {
    this.pollsUntilFullLook = 0;
    if (performance.now() - this.stirredAt < STIR_GAP_MS) return;
    this.stirredAt = performance.now();
    this.onStir?.();
  }
}
