import { decideAccess, groupRules, isAllow } from '../access/decide.js';
import { ANY, type Rule } from '../access/rule.js';
import { printable } from '../model/text.js';
import type { Command } from './command.js';
import { rulesFor, type Configuration } from './configuration.js';
import { describeConfinement } from './confinement.js';

/** One aligned line for each command. What it is confined to comes last. */
export function whoMayRunWhat(configuration: Configuration): string[] {
  const commands = [...configuration.commands.values()];
  const rows = commands.map((command) => ({
    label: printable(`${command.name} (as ${command.user}):`),
    who: printable(whoMayRun(configuration, command)) + inBrackets(describeConfinement(command)),
  }));
  const width = rows.reduce((widest, { label }) => Math.max(widest, label.length), 0);
  return rows.map(({ label, who }) => `${label.padEnd(width)} ${who}`);
}

const inBrackets = (phrases: readonly string[]): string =>
  phrases.length > 0 ? ` [${phrases.join(', ')}]` : '';

/** In words, from the rules alone: `can` also knows who is in which group. */
export function whoMayRun(configuration: Configuration, command: Command): string {
  const [lockedBy] = configuration.lockedBy;
  if (lockedBy !== undefined) return `nobody, until ${lockedBy} is mended`;
  const covering = rulesFor(configuration, command);
  if (decideAccess(covering, undefined).allowed) return 'everyone, even unidentified callers';

  const admits = admissionTest(covering);
  const everyone = admits(undefined);
  const named = covering.filter(({ name, implicit }) => name !== ANY && !(implicit && everyone));
  const admitted = subjectsOf(named.filter((rule) => isAllow(rule) && admits(rule)));
  if (everyone) admitted.unshift('every identified user');
  if (admitted.length === 0) return 'nobody';
  const banned = subjectsOf(named.filter((rule) => !isAllow(rule) && !admits(rule)));
  return admitted.join(', ') + (banned.length > 0 ? `; but not ${banned.join(', ')}` : '');
}

/** Gives a test of whether a caller is admitted whose only match is this rule's name, or who matches no name. */
function admissionTest(covering: readonly Rule[]): (rule: Rule | undefined) => boolean {
  // Rules for other names matter only in that any `allow` shuts out those whom it does not name, so one will do.
  const byName = groupRules(covering, ({ name }) => name);
  const general = [...(byName.get(ANY) ?? []), ...covering.filter(isAllow).slice(0, 1)];
  return (rule) => {
    const only = (subject: Rule['subject']): Set<string> =>
      new Set(rule?.subject === subject ? [rule.name] : []);
    const own = (rule && byName.get(rule.name)) ?? [];
    return decideAccess([...own, ...general], { users: only('user'), groups: only('group') }).allowed;
  };
}

function subjectsOf(rules: readonly Rule[]): string[] {
  return [...new Set(rules.map(({ subject, name }) => `${subject} ${name}`))];
}
