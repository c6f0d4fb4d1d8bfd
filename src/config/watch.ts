import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../model/errors.js';
import type { Configuration, FileContents } from './configuration.js';
import { parseFiles, type ParsedFile } from './parse-files.js';
import { errorAt } from './problem.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { rootsFor, scanFiles, type Scan, type ScanOptions, type SourceFile } from './scan.js';
import { readYamlApart } from './yaml/apart.js';

// Polling sees what inotify misses: a folder that appears, a swapped symlink, a mount.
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
  let loaded = NOTHING_LOADED;
  let parsed = new Map<string, ParsedFile>();
  let retryAt = Infinity;
  let closed = false;
  let timer: NodeJS.Timeout | undefined;

  async function load(scan: Scan): Promise<void> {
    const unread = new Set<string>();
    const readYaml = (files: readonly SourceFile[]): Promise<FileContents[]> =>
      readYamlApart(files).catch((error: unknown) => {
        for (const file of files) unread.add(file.path);
        return files.map((file) => failedToRead(file, error));
      });
    parsed = await parseFiles(scan, readYaml, parsed);
    loaded = reload(loaded, scan, parsed);
    // A shortage of memory or descriptors passes without any file changing.
    for (const file of unread) parsed.delete(file);
    retryAt = unread.size > 0 || scan.interrupted ? performance.now() + RETRY_MS : Infinity;
    if (closed) return;
    onLoad(loaded.configuration);
    timer = setTimeout(() => poll(scan), POLL_MS).unref();
  }

  function poll(scan: Scan): void {
    if (scan.footprint.hasChanged() || performance.now() >= retryAt) void settledScan(options).then(load);
    else timer?.refresh();
  }

  await load(await scanFiles(options));
  return {
    close() {
      closed = true;
      clearTimeout(timer);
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

function failedToRead({ path }: SourceFile, error: unknown): FileContents {
  const problem = errorAt(
    { file: path, line: 1 },
    `cannot be read: ${messageOf(error)}`,
    'it will be tried again',
  );
  return { commands: [], rules: [], problems: [problem] };
}
