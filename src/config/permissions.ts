import { decideAccess, isAllow } from '../access/decide.js';
import { ANY, type Rule } from '../access/rule.js';
import { printable } from '../model/text.js';
import type { Command } from './command.js';
import { rulesFor, type Configuration } from './configuration.js';

/** One aligned line for each command. */
export function whoMayRunWhat(configuration: Configuration): string[] {
  const commands = [...configuration.commands.values()];
  const rows = commands.map((command) => ({
    label: printable(`${command.name} (as ${command.user}):`),
    who: printable(whoMayRun(configuration, command)),
  }));
  const width = rows.reduce((widest, { label }) => Math.max(widest, label.length), 0);
  return rows.map(({ label, who }) => `${label.padEnd(width)} ${who}`);
}

/** In words, from the rules alone: `can` also knows who is in which group. */
export function whoMayRun(configuration: Configuration, command: Command): string {
  const [lockedBy] = configuration.lockedBy;
  if (lockedBy !== undefined) return `nobody, until ${lockedBy} is mended`;
  const covering = rulesFor(configuration, command);
  if (decideAccess(covering, undefined).allowed) return 'everyone, even unidentified callers';

  const admits = admissionTest(covering);
  const named = covering.filter(({ name }) => name !== ANY);
  const admitted = subjectsOf(named.filter((rule) => isAllow(rule) && admits(rule)));
  const banned = subjectsOf(named.filter((rule) => !isAllow(rule) && !admits(rule)));
  const everyone = admits(undefined);
  if (!everyone && !admitted) return 'nobody';
  if (!banned) return everyone ? 'every identified user' : admitted;
  return `${everyone ? ['every identified user', admitted].filter(Boolean).join(', ') : admitted}; but not ${banned}`;
}

/** Tells how a caller fares whom only one name matches, or none. */
function admissionTest(covering: readonly Rule[]): (rule: Rule | undefined) => boolean {
  return (rule) => {
    const only = (subject: Rule['subject']): Set<string> =>
      new Set(rule?.subject === subject ? [rule.name] : []);
    return decideAccess(covering, { users: only('user'), groups: only('group') }).allowed;
  };
}

function subjectsOf(rules: readonly Rule[]): string {
  return [...new Set(rules.map(({ subject, name }) => `${subject} ${name}`))].join(', ');
}
