import { setTimeout as delay } from 'node:timers/promises';
import { ChangeDetector } from './change-detector.js';
import type { Configuration } from './configuration.js';
import { ParseCache } from './parse-cache.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { readableFiles, rootsFor, scanFiles, type Scan, type ScanOptions } from './scan.js';

const POLL_MS = 500;
const SETTLE_MS = 200;
const SETTLE_TRIES = 3;
const RETRY_MS = 5000;

/** Loads the configuration, then again whenever it changes. Resolves after the first `onLoad`. */
export async function watchConfiguration(
  path: string | undefined,
  onLoad: (configuration: Configuration) => void,
): Promise<{ close(): void }> {
  const options: ScanOptions = {
    roots: rootsFor(path),
    writable: process.geteuid?.() === 0 ? 'error' : 'warning',
  };
  const cache = new ParseCache();
  let loaded = NOTHING_LOADED;
  let retryAt = Infinity;
  let closed = false;
  let changes: ChangeDetector | undefined;
  let timer: NodeJS.Timeout | undefined;

  async function load(scan: Scan): Promise<void> {
    loaded = reload(loaded, scan, await cache.update(readableFiles(scan)));
    retryAt = scan.interrupted || cache.interrupted ? performance.now() + RETRY_MS : Infinity;
    if (closed) return;
    onLoad(loaded.configuration);
    changes = new ChangeDetector(scan.footprint);
    timer = setInterval(poll, POLL_MS).unref();
  }

  function poll(): void {
    if (!changes?.poll() && performance.now() < retryAt) return;
    stopPolling();
    void settledScan(options).then(load);
  }

  function stopPolling(): void {
    clearInterval(timer);
    changes?.close();
  }

  await load(await scanFiles(options));
  return {
    close() {
      closed = true;
      stopPolling();
    },
  };
}

/** Waits for writers to finish, but not for so long that a busy file holds up the others. */
async function settledScan(options: ScanOptions): Promise<Scan> {
  for (let tries = 1; ; tries++) {
    const scan = await scanFiles(options);
    await delay(SETTLE_MS);
    if (tries === SETTLE_TRIES || !scan.footprint.hasChanged()) return scan;
  }
}
