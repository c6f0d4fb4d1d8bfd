import { rulesCovering, type RuleSet } from '../access/decide.js';
import type { Rule } from '../access/rule.js';
import type { Command } from './command.js';
import type { Problem } from './problem.js';

/** What one file says. */
export interface FileContents {
  readonly commands: readonly Command[];
  readonly rules: readonly Rule[];
  readonly problems: readonly Problem[];
}

/** What all the files say together. */
export interface Configuration {
  readonly commands: ReadonlyMap<string, Command>;
  readonly rules: RuleSet;
  /** In the files now on disk. */
  readonly problems: readonly Problem[];
  /** Files and folders whose rules are unknown. While there is one, every caller is refused. */
  readonly lockedBy: readonly string[];
  /** Commands that lost their guard in a reload, and are refused to everyone for that. */
  readonly held: ReadonlySet<string>;
}

export const isYamlPath = (path: string): boolean => /\.ya?ml$/i.test(path);

export function rulesFor({ rules }: Configuration, command: Command): Rule[] {
  return rulesCovering(rules, command.name, command.action.kind !== 'classic');
}
