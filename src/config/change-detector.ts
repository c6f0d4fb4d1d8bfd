import { watch, type FSWatcher } from 'node:fs';
import { dirname } from 'node:path';
import type { Footprint } from './footprint.js';

const FEW_FILES = 8;
const POLLS_PER_FULL_LOOK = 20;

/**
 * Makes a poll cheap however many files there are. Folders and symlinks are looked at each time. Many files are
 * looked at when inotify reports a stir beside them, and now and then for what it misses, such as a write over NFS.
 */
export class ChangeDetector {
  private readonly watchers: FSWatcher[] = [];
  private usesInotify: boolean;
  private pollsUntilFullLook = 0;

  constructor(private readonly footprint: Footprint) {
    const files = footprint.files();
    this.usesInotify = files.length > FEW_FILES;
    if (!this.usesInotify) return;
    try {
      for (const folder of new Set(files.map((file) => dirname(file)))) {
        const watcher = watch(folder, { persistent: false }, () => (this.pollsUntilFullLook = 0));
        this.watchers.push(watcher.on('error', () => this.close()));
      }
    } catch {
      this.close();
    }
  }

  poll(): boolean {
    if (this.usesInotify && this.pollsUntilFullLook-- > 0) return this.footprint.routeHasChanged();
    this.pollsUntilFullLook = POLLS_PER_FULL_LOOK - 1;
    return this.footprint.hasChanged();
  }

  close(): void {
    this.usesInotify = false;
    for (const watcher of this.watchers) watcher.close();
  }
}
