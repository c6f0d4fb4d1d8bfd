import type { Decision } from './decision.js';
import { ANY, type Rule } from './rule.js';

/** The caller, as those user and group names in the rules that refer to them. */
export interface Identity {
  readonly users: ReadonlySet<string>;
  readonly groups: ReadonlySet<string>;
}

/** Rules by the command that they name, or by `*`. */
export type RuleSet = ReadonlyMap<string, readonly Rule[]>;

export function groupRules(rules: readonly Rule[], keyOf = (rule: Rule): string => rule.command): RuleSet {
  const groups = new Map<string, Rule[]>();
  for (const rule of rules) {
    const group = groups.get(keyOf(rule)) ?? [];
    group.push(rule);
    groups.set(keyOf(rule), group);
  }
  return groups;
}

/** The rules that cover a command. With `openedByName`, as for a YAML command, `allow ... : *` does not cover it. */
export function rulesCovering(rules: RuleSet, command: string, openedByName: boolean): Rule[] {
  const general = rules.get(ANY)?.filter((rule) => !(openedByName && isAllow(rule)));
  return [...(rules.get(command) ?? []), ...(general ?? [])];
}

/** Decides by the rules that cover one command, whatever their order. An anonymous caller has no identity. */
export function decideAccess(covering: readonly Rule[], caller: Identity | undefined): Decision {
  if (covering.length === 0) return { allowed: true, because: 'no-rules' };
  if (!caller) return decideForAnonymous(covering);

  const matching = covering.filter((rule) => matches(rule, caller));
  const allows = matching.filter(isAllow);
  const disallows = matching.filter((rule) => !isAllow(rule));
  const ban = disallows.find((disallow) => !allows.some((allow) => overrides(allow, disallow)));
  if (ban) return { allowed: false, because: 'rule', rule: ban };

  const rule = allows.find((allow) => disallows.every((disallow) => overrides(allow, disallow))) ?? allows[0];
  if (rule) return { allowed: true, because: 'rule', rule };
  return covering.some(isAllow)
    ? { allowed: false, because: 'no-match' }
    : { allowed: true, because: 'not-disallowed' };
}

export const isAllow = (rule: Rule): boolean => rule.effect === 'allow';

/** An anonymous caller could be anyone whom a `disallow` names. */
function decideForAnonymous(covering: readonly Rule[]): Decision {
  const rule = covering.find(({ subject }) => subject === 'everyone');
  return rule && covering.every(isAllow)
    ? { allowed: true, because: 'rule', rule }
    : { allowed: false, because: 'anonymous' };
}

function matches({ subject, name }: Rule, caller: Identity): boolean {
  return name === ANY || (subject === 'user' ? caller.users : caller.groups).has(name);
}

/** Whether the `allow` is strictly narrower than the `disallow`. */
function overrides(allow: Rule, disallow: Rule): boolean {
  if (allow.subject === 'group' && disallow.subject === 'user' && disallow.name !== ANY) return false;
  const gains = (['name', 'command'] as const).map(
    (place) => Number(allow[place] !== ANY) - Number(disallow[place] !== ANY),
  );
  return gains.includes(1) && !gains.includes(-1);
}
