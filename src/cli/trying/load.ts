import { scanOnce } from '../../config/check.js';
import type { Command } from '../../config/command.js';
import { isYamlPath } from '../../config/configuration.js';
import { formatProblem, isError, type Problem } from '../../config/problem.js';
import { readableFiles } from '../../config/scan.js';
import { isMapping, type Data } from '../../config/yaml/document.js';
import { parseYaml } from '../../config/yaml/parse.js';
import { loadExtractingCommand, type ExtractingCommand } from '../extracting-command.js';

/** Stands in for `metrics` while the rest of a draft is checked. */
const ANY_METRIC = { rows: { type: 'count' } };

/** One command and `check`'s warnings for it, whatever is wrong with the others. It need not have metrics yet. */
export async function loadDraft(
  name: string,
  path: string | undefined,
): Promise<{ command: ExtractingCommand; warnings: readonly Problem[] }> {
  let isNamed = false;
  let hasMetrics = true;
  const select = (other: string, keys: Data): Data | undefined => {
    if (other !== name) return undefined;
    isNamed = true;
    if (!isMapping(keys) || (keys.metrics && Object.keys(keys.metrics).length > 0)) return keys;
    hasMetrics = false;
    return { ...keys, metrics: ANY_METRIC, ...('run' in keys && { start: keys.start ?? 'always' }) };
  };
  for (const file of readableFiles(await scanOnce(path)).filter((file) => isYamlPath(file.path))) {
    const { commands, problems } = parseYaml(file, select);
    if (!isNamed) continue;
    const [command, errors] = [commands[0], problems.filter(isError).map(formatProblem)];
    if (!command?.extraction || errors.length > 0) {
      throw new Error([`"${name}" could not be loaded; mend these errors:`, ...errors].join('\n'));
    }
    const extraction = hasMetrics ? command.extraction : { ...command.extraction, metrics: {} };
    return { command: { ...command, extraction }, warnings: problems };
  }
  // It says why there is no such command.
  return { command: await loadExtractingCommand(name, path), warnings: [] };
}

/** What `check` finds by comparing a command with this host. It matters only if the command is run. */
export async function warningsFromHost(command: Command): Promise<Problem[]> {
  const { hostWarnings } = await import('../../config/host-warnings.js');
  const { followWarnings } = await import('../../follow/path-warnings.js');
  const { unreadableLogWarnings } = await import('../checking/unreadable-logs.js');
  return [
    ...(await hostWarnings([command], [])),
    ...followWarnings(command),
    ...(await unreadableLogWarnings([command])),
  ];
}
