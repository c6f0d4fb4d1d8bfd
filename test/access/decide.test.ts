import { expect, test } from 'vitest';
import { decideAccess, groupRules, rulesCovering } from '../../src/access/decide.js';
import { explainDecision } from '../../src/access/decision.js';

const BOB = { users: new Set(['bob']), groups: new Set(['perf']) };

function decide(text, caller, openedByName = false) {
  const rules = text.split('; ').map((rule, index) => {
    const [effect, subject, name, command] = rule.split(' ');
    return { effect, subject, name, command, at: { file: 'f', line: index + 1 } };
  });
  const [decision, reversed] = [rules, rules.toReversed()].map((order) =>
    decideAccess(rulesCovering(groupRules(order), 'c', openedByName), caller),
  );
  expect(reversed.allowed).toBe(decision.allowed);
  return decision;
}

test.each([
  ['allow user jane other', true, 'no-rules'],
  ['disallow user bob other', true, 'no-rules'],
  ['allow user bob c', true, 1],
  ['allow group perf *', true, 1],
  ['allow group * c', true, 1],
  ['allow user jane *', false, 'no-match'],
  ['allow user perf c; allow group bob c', false, 'no-match'],
  ['disallow user jane c', true, 'not-disallowed'],
  ['allow user bob c; disallow user bob c', false, 2],
  ['allow user bob *; disallow user bob c', false, 2],
  ['allow user bob c; disallow user bob *', true, 1],
  ['allow user bob c; disallow user * c', true, 1],
  ['allow user bob *; disallow user * c', false, 2],
  ['allow user * c; disallow user bob *', false, 2],
  ['allow user * c; disallow user * *', true, 1],
  ['allow group perf c; disallow user bob *', false, 2],
  ['allow group perf c; disallow user * c', true, 1],
  ['allow user bob c; disallow group perf c', false, 2],
  ['allow user bob c; disallow group perf *', true, 1],
  ['allow user bob *; allow user bob c; disallow group perf *', true, 2],
  ['allow user bob c; disallow user * *; disallow group perf c', false, 3],
  ['allow everyone * c; disallow group perf *', false, 2],
])('bob of perf under "%s": %s, by %s', (rules, allowed, why) => {
  const decision = decide(rules, BOB);
  expect([decision.allowed, decision.rule?.at.line ?? decision.because]).toEqual([allowed, why]);
});

test.each([
  ['allow user bob other', true],
  ['allow user * c', false],
  ['disallow user jane c', false],
  ['allow everyone * c', true],
  ['allow everyone * c; disallow user jane *', false],
])('an anonymous caller under "%s": %s', (rules, allowed) => {
  expect(decide(rules, undefined).allowed).toBe(allowed);
});

test.each([
  ['allow user root c; allow user bob *', false],
  ['allow user root c; allow user bob c', true],
  ['allow user * c; disallow user bob *', false],
])('a command that must be opened by name, under "%s": %s', (rules, allowed) => {
  expect(decide(rules, BOB, true).allowed).toBe(allowed);
});

test('the explanation quotes the deciding rule and its place, harmlessly', () => {
  const caller = { users: new Set(['b\x1bb']), groups: new Set() };
  expect(explainDecision(decide('allow user * c; disallow user b\x1bb c', caller))).toBe(
    'refused by "disallow user b\\x1bb : c" at f:2',
  );
});
