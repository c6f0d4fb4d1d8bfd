import { printable } from '../model/text.js';
import { formatLocation, formatRule, type Rule } from './rule.js';

const REASONS = {
  'no-rules': 'no rule covers this command',
  'not-disallowed': 'only disallow rules cover this command, and none matches the caller',
  'no-match': 'no allow rule for this command matches the caller or their groups',
  anonymous: 'rules cover this command, and pmcd gave no identity for the caller, as happens over TCP',
  'unknown-caller': "rules cover this command, and the caller's uid has no account",
  'lookup-failed': 'an account lookup failed',
  'locked-out': 'a configuration file has an error, so its access rules are unknown',
  'rules-removed':
    'the rules that guarded this command are gone, and opening it takes a restart of the agent',
  'unknown-command': 'there is no such command',
};

export type Decision =
  | { readonly allowed: boolean; readonly because: 'rule'; readonly rule: Rule }
  | {
      readonly allowed: boolean;
      readonly because: keyof typeof REASONS;
      readonly rule?: undefined;
      readonly detail?: string;
    };

/** One printable sentence, which starts with `allowed` or `refused`. */
export function explainDecision(decision: Decision): string {
  const verdict = decision.allowed ? 'allowed' : 'refused';
  if (decision.because === 'rule') {
    const { rule } = decision;
    const origin = rule.implicit ? 'implied by the YAML command at' : 'at';
    return printable(`${verdict} by "${formatRule(rule)}" ${origin} ${formatLocation(rule.at)}`);
  }
  const detail = decision.detail ? ` (${decision.detail})` : '';
  return printable(`${verdict} because ${REASONS[decision.because]}${detail}`);
}
