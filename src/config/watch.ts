import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ChangeDetector } from './change-detector.js';
import { isYamlPath, type Configuration, type FileContents } from './configuration.js';
import { ParseCache } from './parse-cache.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { readableFiles, rootsFor, scanFiles, type Scan, type ScanOptions } from './scan.js';

const POLL_MS = 500;
const SETTLE_MS = 200;
const SETTLE_TRIES = 3;
/** How long a load waits for a YAML file, so that files which change together take effect together. */
const PATIENCE_MS = 700;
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
  let parsed = new Map<string, FileContents>();
  let retryAt = Infinity;
  let closed = false;
  let changes: ChangeDetector | undefined;
  let timer: NodeJS.Timeout | undefined;

  /** A file that is still being parsed counts as unchanged, and another load follows when it is done. */
  function load(scan: Scan): void {
    if (closed) return;
    const finished = cache.contents;
    const paths = readableFiles(scan).map(({ path }) => path);
    const isPartial = finished.size < paths.length;
    parsed = new Map(
      paths.flatMap((file) => {
        const contents = finished.get(file) ?? parsed.get(file);
        return contents ? [[file, contents]] : [];
      }),
    );
    const before = loaded.configuration;
    loaded = reload(loaded, scan, parsed);
    retryAt = scan.interrupted || cache.interrupted ? performance.now() + RETRY_MS : Infinity;
    if (!isPartial || !isDeepStrictEqual(before, loaded.configuration)) onLoad(loaded.configuration);
    changes = new ChangeDetector(scan.footprint, poll);
    timer = setInterval(() => {
      if (isPartial && cache.contents.size > finished.size) retryAt = 0;
      poll();
    }, POLL_MS).unref();
  }

  function poll(): void {
    if (!changes?.poll() && performance.now() < retryAt) return;
    stopPolling();
    void parsedScan(options, cache).then(load);
  }

  function stopPolling(): void {
    clearInterval(timer);
    changes?.close();
  }

  const first = await scanFiles(options);
  cache.update(readableFiles(first));
  await cache.finished();
  load(first);
  return {
    close() {
      closed = true;
      stopPolling();
      cache.update([]);
    },
  };
}

/** Waits for writers and parsers to finish, but not for so long that a busy or slow file holds up the others. */
async function parsedScan(options: ScanOptions, cache: ParseCache): Promise<Scan> {
  for (let tries = 1; ; tries++) {
    const scan = await scanFiles(options);
    cache.update(readableFiles(scan));
    await delay(SETTLE_MS);
    if (tries < SETTLE_TRIES && scan.footprint.hasChanged()) continue;
    await Promise.race([cache.finished(), delay(PATIENCE_MS, undefined, { ref: false })]);
    // A classic file's rules may guard another file's commands, so it is never left behind.
    await cache.finished((path) => !isYamlPath(path));
    return scan;
  }
}
