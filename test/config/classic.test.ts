import { expect, test } from 'vitest';
import { formatRule } from '../../src/access/rule.js';
import { commandText, usageOf } from '../../src/config/describe.js';
import { classic, summaries } from './support.js';

test.each([
  ['echo a # note $1', 'echo a'],
  ['echo a#b $# ${#x}', 'echo a#b $# ${#x}'],
  [`echo "a  # b" 'c  # d' \\# e`, `echo "a  # b" 'c  # d' \\# e`],
  [`echo "it's" # it's`, `echo "it's"`],
  [`echo "a \\" # b" # c`, `echo "a \\" # b"`],
  [`echo 'a\\' # b`, `echo 'a\\'`],
  ['echo "$(echo "a  # b")" # c', 'echo "$(echo "a  # b")"'],
  ['echo a\\  b', 'echo a\\  b'],
  ['echo\ta   |\twc', 'echo a | wc'],
  ['echo a \\\n    b', 'echo a b'],
  ['echo a \\ \t\r\n\tb', 'echo a b'],
  ['echo a\\\nb', 'echo ab'],
  ['echo "a \\\n # b"', 'echo "a  # b"'],
  ['echo a\\\\', 'echo a\\\\'],
  ['echo a # b \\', 'echo a'],
])('the command %j is %j', (written, text) => {
  const { commands, problems } = classic(`c root ${written}\nnext root true\n`);
  expect(problems).toEqual([]);
  expect(commands.map(commandText)).toEqual([text, 'true']);
});

test.each(['[access]', '[ ACCESS ] # note', '\t[Access]#note '])('%j starts the rules', (heading) => {
  const rules = [
    'allow user bob : *;',
    'disallow group a-b.c:x',
    ' ALLOW  User\tDOM\\jo :x ; # note',
    "allow user o'b : x;#",
  ];
  const parsed = classic([heading, ...rules].join('\n'));
  expect(parsed.problems).toEqual([]);
  expect(parsed.rules.map(formatRule)).toEqual([
    'allow user bob : *',
    'disallow group a-b.c : x',
    'allow user DOM\\jo : x',
    "allow user o'b : x",
  ]);
});

test.each([
  'allow user',
  'allow group root',
  'allow group root :',
  'allow group root : ;',
  'allow bob : c',
  'deny user bob : c',
  'disallow user bob,jane : c',
  'disallow user bob jane : c',
  'disallow user "bob" : c',
  'allow user bob : c,d',
  'allow user bob : c d',
  'allow user bob : c; disallow user jane : c',
  'late root true',
])('%j is a malformed rule', (rule) => {
  expect(summaries(classic(`c root true\n[access]\n${rule}\n`).problems)).toEqual([
    `3 error malformed rule "${rule}"`,
  ]);
});

test.each([
  ['d', 'missing its user and command'],
  ['d root # true', 'missing its user or command'],
  ['c root false', 'already defined at pipe.conf:1'],
  ['allow user bob : c', 'no [access] line above'],
  ['Disallow root true', 'no [access] line above'],
  ['[acess]', 'unknown section'],
  ['[access] allow user bob : c', 'unknown section'],
  ['* root true', 'cannot name a command'],
  ['d\u00a0root echo x', 'cannot name a command'],
  [`${'d'.repeat(256)} root true`, 'cannot name a command'],
  ['d root echo $256', 'past $255'],
  ['d root echo \ufffd', 'not UTF-8'],
  ['d root echo \\', 'ends in a backslash'],
])('line %# is an error', (line, message) => {
  expect(classic(`c root true\n${line}\n`).problems).toMatchObject([
    { severity: 'error', at: { line: 2 }, message: expect.stringContaining(message) },
  ]);
});

test('an unclosed quote is a warning, and stays within its line', () => {
  const { commands, problems } = classic('c root echo "a\nd root true');
  expect([commands.length, summaries(problems)]).toEqual([2, ['1 warning " is never closed']]);
});

test('line numbers count continued lines', () => {
  expect(classic('c root a \\\n b\n\nd').problems[0].at.line).toBe(4);
});

test('past 100 problems, the rest are counted and an error is never among the hidden', () => {
  const warnings = Array.from({ length: 100 }, (_, index) => `c${index} root "\n`).join('');
  const lines = summaries(classic(`${warnings}broken`).problems);
  expect([lines.length, lines[0], lines[100]]).toEqual([
    101,
    expect.stringMatching(/^101 error/),
    '100 warning 1 more problems in this file are not shown',
  ]);
});

test('usage has a parameter for each position', () => {
  const [command] = classic('c root echo ${3} $0 $$9').commands;
  expect(usageOf(command)).toMatchObject({
    format: 'classic',
    params: [{ name: '1' }, { name: '2' }, { name: '3' }],
  });
});
