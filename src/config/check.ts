import type { Command } from './command.js';
import type { Configuration, FileContents } from './configuration.js';
import { hostWarnings } from './host-warnings.js';
import { parseFile } from './parse-file.js';
import type { Problem } from './problem.js';
import { NOTHING_LOADED, reload } from './reload.js';
import { readableFiles, rootsFor, scanFiles, type Scan } from './scan.js';

export { whoMayRunWhat } from './permissions.js';

/** What an agent that started now with our rights would load. `path` is the value of `-c`. */
export async function loadConfiguration(path?: string): Promise<Configuration> {
  return (await load(await scanOnce(path))).configuration;
}

/** What an agent that started now as root would load. Rejects if it takes root to tell. */
export async function loadWholeConfiguration(path?: string): Promise<Configuration> {
  return (await load(await scanWhole(path))).configuration;
}

/** Loads the configuration and compares it with this host. The problems are in order of file and line. */
export async function checkConfiguration(
  path?: string,
  moreWarnings?: (commands: readonly Command[]) => Promise<Problem[]>,
): Promise<{ configuration: Configuration; problems: Problem[] }> {
  const { configuration, files } = await load(await scanWhole(path));
  // Broken files are included, so that one pass shows all that there is to mend.
  const commands = files.flatMap((file) => file.commands);
  const warnings = await hostWarnings(
    commands,
    files.flatMap(({ rules }) => rules),
  );
  const problems = [...configuration.problems, ...warnings, ...((await moreWarnings?.(commands)) ?? [])];
  problems.sort(({ at: a }, { at: b }) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return { configuration, problems };
}

export function scanOnce(path?: string): Promise<Scan> {
  // A named path is often a draft in someone's own folder.
  const writable = path === undefined && process.geteuid?.() === 0 ? 'error' : 'warning';
  return scanFiles({ roots: rootsFor(path), writable });
}

/** Any file may hold a rule or a command that changes the answer. */
async function scanWhole(path?: string): Promise<Scan> {
  const scan = await scanOnce(path);
  if (scan.needsRoot === undefined) return scan;
  throw new Error(`you may not read ${scan.needsRoot}, so there is no answer; run this again with sudo`);
}

async function load(scan: Scan): Promise<{ configuration: Configuration; files: FileContents[] }> {
  const parsed = new Map<string, FileContents>();
  for (const file of readableFiles(scan)) parsed.set(file.path, await parseFile(file));
  return { configuration: reload(NOTHING_LOADED, scan, parsed).configuration, files: [...parsed.values()] };
}
