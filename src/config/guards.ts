import { isAllow } from '../access/decide.js';
import { ANY, type Rule } from '../access/rule.js';

/** How far rules restrict a command: 0 not at all, 1 by `disallow` alone, 2 to those whom an `allow` names. */
type Guard = number;

/** The strongest guard that each command has had since the agent started, even one that has since gone. */
export type Guards = ReadonlyMap<string, Guard>;

/** Finds the commands whose guard is weaker than it once was, which is also how a cut-off file would look. */
export function compareGuards(
  before: Guards,
  names: Iterable<string>,
  rules: readonly Rule[],
): { guards: Guards; held: Set<string> } {
  const byTarget = new Map<string, Guard>();
  for (const rule of rules) {
    byTarget.set(rule.command, Math.max(byTarget.get(rule.command) ?? 0, isAllow(rule) ? 2 : 1));
  }
  const guards = new Map(before);
  const held = new Set<string>();
  for (const name of names) {
    const guard = Math.max(byTarget.get(name) ?? 0, byTarget.get(ANY) ?? 0);
    if (guard < (before.get(name) ?? 0)) held.add(name);
    else if (guard > 0) guards.set(name, guard);
  }
  return { guards, held };
}
