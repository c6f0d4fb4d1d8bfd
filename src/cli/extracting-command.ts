import { loadConfiguration } from '../config/check.js';
import type { Command } from '../config/command.js';
import { didYouMean, formatProblem, isError } from '../config/problem.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';

export type ExtractingCommand = Command & { readonly extraction: ExtractionSpec };

/** The named command, which must have metrics. `path` is the value of `-c`. Throws with what to do about it. */
export async function loadExtractingCommand(name: string, path?: string): Promise<ExtractingCommand> {
  const { commands, problems } = await loadConfiguration(path);
  const command = commands.get(name);
  if (command?.extraction) return { ...command, extraction: command.extraction };
  if (command) throw new Error(`"${name}" has no metrics; add some to it in a YAML file`);

  const errors = problems.filter(isError).map(formatProblem);
  if (errors.length > 0) {
    throw new Error([`no command named "${name}" could be loaded; mend these errors:`, ...errors].join('\n'));
  }
  const hint = didYouMean(name, commands.keys()) ?? 'pcp-pipe check lists them';
  throw new Error(`no command is named "${name}"; ${hint}`);
}
