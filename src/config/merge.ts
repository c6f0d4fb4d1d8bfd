import { isAllow } from '../access/decide.js';
import { ANY, type Rule } from '../access/rule.js';
import type { Command } from './command.js';
import { isYamlPath, type FileContents } from './configuration.js';
import { didYouMean, duplicateName, warningAt, type Problem } from './problem.js';

// Each suggestion compares a name with every command.
const MAX_SUGGESTIONS = 20;

/** The version of a file that is in force. */
export interface Version extends Pick<FileContents, 'commands' | 'rules'> {
  /** The file on disk now has an error, and this is what it said before. */
  readonly stale: boolean;
}

interface Merged {
  readonly commands: Map<string, Command>;
  readonly rules: Rule[];
  readonly problems: Problem[];
}

/**
 * Joins the files. A name that two of them define costs the loser only that command, never its other
 * rules, so a clash can neither open anything nor hold up a revocation.
 */
export function mergeFiles(versions: readonly Version[], before: ReadonlyMap<string, Command>): Merged {
  const claims = versions.flatMap(({ commands, stale }) =>
    commands.map((command) => {
      const incumbent = before.get(command.name)?.at.file === command.at.file;
      return { command, rank: stale ? 2 : incumbent ? 0 : 1 };
    }),
  );
  const winners = new Map<string, Command>();
  const problems: Problem[] = [];
  for (const { command } of claims.toSorted((a, b) => a.rank - b.rank)) {
    const winner = winners.get(command.name);
    if (winner) problems.push(duplicateName(command, winner));
    else winners.set(command.name, command);
  }

  const inOrder = claims
    .map(({ command }) => command)
    .filter((command) => winners.get(command.name) === command);
  // What a YAML command allows is meant for that command alone.
  const opensAnother = (rule: Rule): boolean =>
    isAllow(rule) && isYamlPath(rule.at.file) && winners.get(rule.command)?.at.file !== rule.at.file;
  return {
    commands: new Map(inOrder.map((command) => [command.name, command])),
    rules: versions.flatMap(({ rules }) => rules).filter((rule) => !opensAnother(rule)),
    problems,
  };
}

export function unknownInstances(rules: readonly Rule[], names: ReadonlySet<string>): Problem[] {
  return rules
    .filter(({ command }) => command !== ANY && !names.has(command))
    .map(({ command, at }, index) => {
      const suggestion = index < MAX_SUGGESTIONS ? didYouMean(command, names) : undefined;
      return warningAt(
        at,
        `no command is named "${command}"`,
        suggestion ?? 'define it, or remove this rule',
      );
    });
}
