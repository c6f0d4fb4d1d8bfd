import { accessSync, constants, statSync } from 'node:fs';
import { createArchive } from '../../archive/index.js';
import { timeZone } from '../../extract/fields/time-zone.js';
import { loadExtractingCommand } from '../extracting-command.js';
import { UnreadableInput, readInput } from '../read-input.js';
import { Importer } from './importer.js';
import { timingOf, yearOf, type ImportOptions } from './options.js';
import { Sampler } from './sampler.js';
import { formatJson, formatSummary } from './summary.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function importLogs(name: string, options: ImportOptions): Promise<void> {
  const { input, archive: base, hostname: host, timezone } = options;
  const timing = timingOf(options);
  const { extraction, at } = await loadExtractingCommand(name, options.config);
  if (!extraction.time) {
    const example = 'time: { field: time, format: iso8601 }';
    throw new Error(`${at.file}:${at.line}: "${name}" needs a time key to be imported, such as ${example}`);
  }
  const times = { timezone, year: yearOf(options) };
  // This refuses an unknown zone before there is an archive to leave behind.
  timeZone(timezone);
  input.forEach(checkReadable);

  const archive = createArchive(base, { version: options.archiveVersion === '2' ? 2 : 3, host, timezone });
  const sampler = new Sampler(archive, name, extraction, timing);
  const importer = new Importer(extraction, times, sampler, timing.reorderMs);
  let cutShort: UnreadableInput | undefined;
  try {
    cutShort = await readAll(input, importer);
    importer.end();
  } finally {
    archive.close();
  }

  const { untimed, misplaced } = importer;
  const summary = { archive: base, ...sampler.written, ...sampler.counts, untimed, misplaced };
  process.stdout.write(
    options.json ? formatJson(summary) : formatSummary(summary, importer.disorderMs, timing),
  );
  if (cutShort) throw new Error(`${cutShort.message}; the archive holds only the lines before that`);
}

/** A mistyped name should not come to light after an hour of work. */
function checkReadable(path: string): void {
  if (path === '-') return;
  try {
    accessSync(path, constants.R_OK);
    if (statSync(path).isDirectory()) throw new Error('it is a folder');
  } catch (cause) {
    throw new UnreadableInput(path, cause);
  }
}

/** Returns what stopped the reading early, if the lines before it are worth keeping. */
async function readAll(paths: readonly string[], importer: Importer): Promise<UnreadableInput | undefined> {
  const stop = new AbortController();
  for (const signal of STOP_SIGNALS) process.once(signal, () => stop.abort());
  try {
    for (const path of paths) await readInput(path, importer.open(path), stop);
    return undefined;
  } catch (error) {
    if (error instanceof UnreadableInput && importer.hasTime) return error;
    throw error;
  }
}
