// How the agent keeps up with its files. A poll looks at all that the last scan saw. If anything differs, the files
// are read again, those whose text has changed are parsed, and `reload` decides what comes into force.
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isYamlPath, type Configuration, type FileContents } from './configuration.js';
import { ParseCache } from './parse-cache.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { readableFiles, rootsFor, scanFiles, type Scan, type ScanOptions } from './scan.js';

const POLL_MS = 1000;
const SETTLE_MS = 200;
const SETTLE_TRIES = 3;
/** How long a load waits for a YAML file, so that files which change together take effect together. */
const PATIENCE_MS = 700;
const RETRY_MS = 5000;
/** About a thousand sources. */
const LARGE_YAML_LENGTH = 128 * 1024;

const delay = (ms: number): Promise<void> => setTimeout(ms, undefined, { ref: false });

/**
 * Loads the configuration, then again whenever it changes. Resolves after the first `onLoad`, and calls `onLarge` well
 * before that if it will take long.
 */
export async function watchConfiguration(
  path: string | undefined,
  onLoad: (configuration: Configuration) => void,
  onLarge?: () => void,
): Promise<{ close(): void }> {
  const options: ScanOptions = {
    roots: rootsFor(path),
    writable: process.geteuid?.() === 0 ? 'error' : 'warning',
  };
  const cache = new ParseCache();
  let loaded = NOTHING_LOADED;
  let parsed = new Map<string, FileContents>();
  let closed = false;
  let poll: NodeJS.Timeout | undefined;

  /** A file that is still being parsed counts as unchanged, and another load follows when it is done. */
  function load(scan: Scan): void {
    if (closed) return cache.update([]);
    const { pending } = cache;
    parsed = new Map(
      readableFiles(scan).flatMap(({ path: file }) => {
        const contents = cache.contentsOf(file) ?? parsed.get(file);
        return contents ? [[file, contents]] : [];
      }),
    );
    const before = loaded.configuration;
    loaded = reload(loaded, scan, parsed);
    if (pending.length === 0 || !isDeepStrictEqual(before, loaded.configuration))
      onLoad(loaded.configuration);

    const retryAt = scan.interrupted || cache.interrupted ? performance.now() + RETRY_MS : Infinity;
    const look = (): void => {
      const isDue = performance.now() >= retryAt || pending.some((file) => cache.contentsOf(file));
      if (!isDue && !scan.footprint.hasChanged()) return;
      clearInterval(poll);
      void parsedScan(options, cache).then(load);
    };
    poll = setInterval(look, pending.length > 0 ? SETTLE_MS : POLL_MS).unref();
  }

  const first = await scanFiles(options);
  const yamlFiles = readableFiles(first).filter((file) => isYamlPath(file.path));
  if (yamlFiles.reduce((length, { text }) => length + text.length, 0) > LARGE_YAML_LENGTH) onLarge?.();
  cache.update(readableFiles(first));
  await cache.finished();
  load(first);
  return {
    close() {
      closed = true;
      clearInterval(poll);
      cache.update([]);
    },
  };
}

/** Waits for writers and the parser to finish, but not for so long that a busy or slow file holds up the others. */
async function parsedScan(options: ScanOptions, cache: ParseCache): Promise<Scan> {
  for (let tries = 1; ; tries++) {
    const scan = await scanFiles(options);
    cache.update(readableFiles(scan));
    await delay(SETTLE_MS);
    if (tries < SETTLE_TRIES && scan.footprint.hasChanged()) continue;
    await Promise.race([cache.finished(), delay(PATIENCE_MS)]);
    // A classic file's rules may guard another file's commands, so it is never left behind.
    while (!cache.pending.every(isYamlPath)) await delay(SETTLE_MS);
    return scan;
  }
}
