import type { Configuration, FileContents } from './configuration.js';
import { hostWarnings } from './host-warnings.js';
import { parseFile } from './parse-file.js';
import type { Problem } from './problem.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { readableFiles, rootsFor, scanFiles } from './scan.js';

export { whoMayRunWhat } from './permissions.js';

/** What an agent that started now would load. `path` is the value of `-c`. */
export async function loadConfiguration(path?: string): Promise<Configuration> {
  return (await loadOnce(path)).configuration;
}

/** Loads the configuration and compares it with this host. The problems are in order of file and line. */
export async function checkConfiguration(
  path?: string,
): Promise<{ configuration: Configuration; problems: Problem[] }> {
  const { configuration, files } = await loadOnce(path);
  // Broken files are included, so that one pass shows all that there is to mend.
  const warnings = await hostWarnings(
    files.flatMap(({ commands }) => commands),
    files.flatMap(({ rules }) => rules),
  );
  const problems = [...configuration.problems, ...warnings];
  problems.sort(({ at: a }, { at: b }) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return { configuration, problems };
}

async function loadOnce(path?: string): Promise<{ configuration: Configuration; files: FileContents[] }> {
  // A named path is often a draft in someone's own folder.
  const writable = path === undefined && process.geteuid?.() === 0 ? 'error' : 'warning';
  const scan = await scanFiles({ roots: rootsFor(path), writable });
  const parsed = new Map<string, FileContents>();
  for (const file of readableFiles(scan)) parsed.set(file.path, await parseFile(file));
  return { configuration: reload(NOTHING_LOADED, scan, parsed).configuration, files: [...parsed.values()] };
}
