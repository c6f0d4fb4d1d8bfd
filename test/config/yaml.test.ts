import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatRule } from '../../src/access/rule.js';
import { commandText, usageOf } from '../../src/config/describe.js';
import { editorSchema } from '../../src/config/yaml/schema.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { summaries, withoutPlaces, yaml, yamlCommand } from './support.js';

test('a requested command has the documented defaults', () => {
  expect(yamlCommand('run: [date]')).toStrictEqual({
    name: 'c',
    at: { file: 'pipe.yaml', line: 1 },
    help: '',
    user: 'nobody',
    action: { kind: 'argv', argv: ['date'] },
    start: { kind: 'request' },
    parameters: [],
    env: { LC_ALL: 'C' },
    stderr: true,
    pty: false,
    timeoutMs: 600_000,
    maxRunning: 16,
    stopSignal: 'SIGTERM',
    overflow: 'wait',
  });
});

test.each([
  [
    'run: [a, 1.10, 010, no, ~, null, 0x1F, ""]',
    { action: { argv: ['a', '1.10', '010', 'no', '~', 'null', '0x1F', ''] } },
  ],
  ['run: true', { action: { kind: 'shell', text: 'true' } }],
  ['run: a, env: { LC_ALL: C.UTF-8, N: 1.0 }, cwd: /x', { env: { LC_ALL: 'C.UTF-8', N: '1.0' }, cwd: '/x' }],
  ['run: a, stderr: False, pty: yes, overflow: drop', { stderr: false, pty: true, overflow: 'drop' }],
  [
    'run: a, timeout: none, max_running: 2, stop_signal: INT',
    { timeoutMs: Infinity, maxRunning: 2, stopSignal: 'SIGINT' },
  ],
  ['run: a, timeout: 90, stop_signal: SIGHUP', { timeoutMs: 90_000, stopSignal: 'SIGHUP' }],
  ['run: a, start: always', { start: { kind: 'always' }, timeoutMs: Infinity, overflow: 'drop' }],
  ['run: a, start: { every: 30s }, timeout: 5s', { start: { kind: 'every', ms: 30_000 }, timeoutMs: 5000 }],
  ["run: a, start: { cron: '*/5 * * * *' }", { start: { kind: 'cron', pattern: '*/5 * * * *' } }],
  [
    'follow: /a/*.log',
    { action: { kind: 'follow', patterns: ['/a/*.log'], from: 'end' }, start: { kind: 'always' } },
  ],
  ['follow: /a, from: start', { action: { from: 'start' } }],
])('%s', (keys, expected) => {
  expect(yamlCommand(keys)).toMatchObject(expected);
});

test("a scheduled command's time limit is left to its schedule", () => {
  expect(yamlCommand('run: a, start: { every: 1m }')).not.toHaveProperty('timeoutMs');
});

test('every metrics key reaches the extraction spec', () => {
  const { extraction } =
    yamlCommand(`follow: /a, format: columns, columns: [t, k, 1], header: ^T, skip: { rows: 1 },
    match: x, time: { field: t, format: unix }, metrics: {
      h: { type: histogram, help: H, match: y, value: 1, scale: 1e-3, unit: sec, buckets: [0, .5], by: { key: k },
           when: { k: 5.. }, unless: { k: 500 }, series: [{ key: 503 }], max_series: 9, expire: 1h },
      s: { type: sum, value: 1, integer: true, by: [k] } }`);
  expect(extraction).toStrictEqual({
    format: 'columns',
    columns: ['t', 'k', '1'],
    header: '^T',
    skip: { rows: 1 },
    match: 'x',
    time: { field: 't', format: 'unix' },
    metrics: {
      h: {
        type: 'histogram',
        help: 'H',
        match: 'y',
        value: '1',
        scale: 0.001,
        unit: 'sec',
        buckets: [0, 0.5],
        by: { key: 'k' },
        when: { k: '5..' },
        unless: { k: '500' },
        series: [{ key: '503' }],
        maxSeries: 9,
        expireMs: 3_600_000,
      },
      s: { type: 'sum', value: '1', integer: true, by: ['k'] },
    },
  });
});

test('allow and disallow become rules, each with its line', () => {
  const { rules } = yaml(`commands:
  c:
    user: nobody
    run: a
    allow: everyone
    disallow:
      users:
        - bob
      groups: [domain users]`);
  expect(rules.map((rule) => `${rule.at.line} ${formatRule(rule)}`)).toEqual([
    '5 allow everyone : c',
    '8 disallow user bob : c',
    '9 disallow group domain users : c',
    '2 allow user root : c',
  ]);
});

test('what everyone can read of a command leaves out its environment', () => {
  const command = yamlCommand("run: [a, $x, 'b c'], params: { x: }, env: { TOKEN: secret }");
  expect(commandText(command)).toBe("a $x 'b c'");
  expect(usageOf(command)).toEqual({
    help: '',
    format: 'yaml',
    start: 'request',
    params: [{ name: 'x', type: 'string' }],
  });
});

test.each([
  ['run: a, timout: 1', 'unknown key "timout"', 'did you mean "timeout"?'],
  ['run: a, allow: { user: [bob] }', 'unknown key "user"', 'did you mean "users"?'],
  ['run: a, disallow: everyone', 'disallow cannot be "everyone"', 'mapping'],
  ['run: a, disallow: { users: bob }', 'users cannot be "bob"', 'list'],
  ["run: a, disallow: { users: ['bob, jane'] }", 'an item of users cannot be', 'one account'],
  ['run: a, allow: ', 'allow is empty', 'everyone'],
  ['run: a, timeout: soon', 'timeout cannot be "soon"', 'none, or a time'],
  ['run: a, max_running: 0', 'max_running cannot be "0"', 'above 0'],
  ['run: a, overflow: dorp', 'overflow cannot be', 'did you mean "drop"?'],
  ['run: a, cwd: here', 'cwd cannot be', 'starts with /'],
  ['run: a, env: { A-B: 1 }', 'cannot name an environment variable', 'letter'],
  ['run: [a, b: c]', 'an item of run cannot be a mapping', 'in quotes'],
  ['run: [a, "\\0"]', 'not UTF-8 text', 'NUL'],
  ['run: []', 'names no program', 'run: ['],
  ['help: a', 'run is missing', 'follow'],
  ['run: a, run: b', 'duplicate name: "run"', 'remove'],
  ['run: a, follow: /a', 'both run and follow', 'two commands'],
  ['run: a, start: {}', 'either every or cron', 'every: 30s'],
  ["run: a, start: { cron: '61 * * * *' }", 'bad cron pattern', 'minute'],
  ["run: a, start: { cron: '0 0 30 2 *' }", 'never comes', 'minute'],
  ['follow: /a, start: { every: 1s }', 'has no schedule', 'remove start'],
  ['follow: /a, match: x', 'match needs metrics', 'every line'],
  ['run: a, metrics: { n: { type: count } }', 'metrics need start or follow', 'start: always'],
  ['follow: /a, metrics: { n: { type: count, unit: cubit } }', 'unknown unit', 'byte'],
  ['run: [a, /dev/${x}], params: { x: }', 'an unquoted ${x}', 'quotes'],
  ['run: [a, $X], params: { X: }', 'cannot name a parameter', 'lower-case'],
  ["run: [a, $x], params: { x: { pattern: 'a)|(b' } }", 'bad pattern for "x"', 'syntax'],
  ['run: [a, $x], params: { x: { type: path } }', 'needs a folder', 'under'],
  ['run: [a, $x], params: { x: { max: 3 } }', 'max is not for', 'type: integer'],
  ['run: [a, $x], params: { x: { under: /a } }', 'under is not for', 'type: path'],
  ['run: [a, $x], params: { x: { type: integer, min: 3, max: 2 } }', 'no integer is from 3 to 2', 'min'],
  [
    'run: [a, $x], params: { x: { choices: [a], default: b } }',
    'the default "b" is not a choice',
    'one of a',
  ],
  [
    'run: [a, $x], params: { x: { type: integer, choices: [a] } }',
    'the choice "a" is not an integer',
    'remove',
  ],
  [`run: [a, $x], params: { x: { choices: [${Array(1001).fill('a')}] } }`, '1001 choices', '1000'],
  [
    `run: a, params: { ${Array.from({ length: 65 }, (_, index) => `p${index}: `)} }`,
    'over 64 parameters',
    'fewer',
  ],
  ['run: [a, $x], params: { x: }, start: always', 'nobody can give "x"', 'default'],
  ['run: a $x, params: { x: }, env: { x: 1 }', 'both a parameter and in env', 'rename'],
  ['run: [$x], params: { x: }', 'choose any program', 'choices'],
  ['run: [bash, -ec, echo $x], params: { x: { pattern: .* } }', 'parsed as shell code', 'one string'],
])('keys %# are an error', (keys, message, hint) => {
  expect(yaml(`commands:\n  c: { user: nobody, ${keys} }`).problems).toMatchObject([
    {
      severity: 'error',
      at: { line: 2 },
      message: expect.stringContaining(message),
      hint: expect.stringContaining(hint),
    },
  ]);
});

test.each([
  ['commands:\n  c: { run: a }', '2 error user is missing'],
  ['commands:\n  allow: { user: a, run: a }', '2 error "allow" cannot name a command'],
  ["commands:\n  '*': { user: a, run: a }", '2 error "*" cannot name a command'],
  [
    'commands:\n  a-b: { user: a, follow: /a, metrics: { n: { type: count } } }',
    '2 error "a-b" cannot name a command that has',
  ],
  ['commands:\n  __proto__: { user: a, run: a }', '2 error this cannot be a key'],
  ['commands:\n  c:', '2 error the command "c" is empty'],
  ['commands:\n\tc: 1', '2 error bad YAML: Tabs'],
  ['commands: *gone', '1 error no anchor &gone'],
  ['# c\ncommand: {}', '2 error unknown key "command"'],
  ['c root true', '1 error the file cannot be "c root true"'],
  [
    'commands: { c: { user: a, run: a } }\n---\ncommands: { c: { user: a, run: a } }',
    '3 error duplicate name',
  ],
  ['commands:\n  c: { user: a, run: a, params: { x: } }', '2 warning unused parameter "x"'],
  ['commands:\n  c: { user: a, follow: /a, pty: true }', '2 warning pty has no effect'],
])('%j gives %s', (text, summary) => {
  expect(summaries(yaml(text).problems)).toEqual([expect.stringContaining(summary)]);
});

test.each(['', '# note', '---\n', 'commands:\n  # none yet'])('%j holds nothing', (text) => {
  expect(yaml(text)).toEqual({ commands: [], rules: [], problems: [] });
});

test.each([
  '---\r\ncommands:\r\n  a:\r\n    user: u\r\n    run: [x, "${z}"]\r\n  b:\r\n    user: u\r\n    run:\r\n    - y\r\n...\r\n',
  "# note\rcommands:\r  a: { user: u, run: [x, '${z}'] }\r  b: { user: u, run: [y] }\r",
  "commands:\n  a: &base { user: u, run: [x, '${z}'] }\n  b:\n    run: [y]\n    <<: *base",
  "commands: { a: { user: &u u, run: [x, '${z}'] } }\n---\ncommands: { b: { user: u, run: [y] } }\n---\n",
  '{ "commands": { "a": { "user": "u", "run": ["x", "${z}"] }, "b": { "user": "u", "run": ["y"] } } }',
])('spelling %# of a file means the same', (text) => {
  const plain = yaml("commands:\n  a: { user: u, run: [x, '${z}'] }\n  b: { user: u, run: [y] }");
  expect(yaml(text).problems).toEqual([]);
  expect(withoutPlaces(yaml(text).commands)).toEqual(withoutPlaces(plain.commands));
});

test('500 commands may share one anchor', () => {
  const aliases = Array.from({ length: 499 }, (_, index) => `  c${index}: *base\n`).join('');
  expect(yaml(`commands:\n  c: &base { user: u, run: a }\n${aliases}`).commands).toHaveLength(500);
});

test.each(['[ALIASES]', '{ <<: [ALIASES] }'])(
  'an alias bomb of %s is refused without being expanded',
  (form) => {
    const level = (index) =>
      `a${index + 1}: &a${index + 1} ${form.replace('ALIASES', Array(9).fill(`*a${index}`).join(', '))}`;
    const text = ['a0: &a0 { k: v }', ...Array.from({ length: 50 }, (_, index) => level(index))].join('\n');
    expect(summaries(yaml(text).problems)).toEqual([
      expect.stringContaining('1 error with its aliases written out, it is over'),
    ]);
  },
);

test.each([500, 1500, 5000])('%i nested lists are an error, not a crash', (depth) => {
  const { problems } = yaml(`commands: { c: { user: u, run: ${'['.repeat(depth)}${']'.repeat(depth)} } }`);
  expect(problems[0].severity).toBe('error');
});

test('pcp-pipe.schema.json is current (npx tsx scripts/write-schema.ts)', () => {
  expect(JSON.parse(readFileSync(join(PACKAGE_ROOT, 'pcp-pipe.schema.json'), 'utf8'))).toEqual(
    editorSchema(),
  );
});

test('a no-break space pasted from a web page is named', () => {
  expect(yaml('commands:\n  c:\n    user:\u00a0u\n    run: a').problems[0].hint).toContain('no-break space');
});

const problemsWith = (keys) =>
  summaries(yaml(JSON.stringify({ commands: { c: { user: 'a', ...keys } } })).problems);

test.each([['iostat $1'], ['echo "it\'s ${2}"'], [['iostat', '$1']], [['cat', '/dev/${1}']]])(
  'run: %j is warned of its positional parameter',
  (run) => expect(problemsWith({ run })).toEqual([expect.stringContaining('1 warning $1 and the like')]),
);

test.each([
  ["df | awk '{ print $1 }'"],
  ['df | awk "{ print \\$1 }"'],
  ['set -- a b; echo $1'],
  ['show() { echo "$1"; }; show a'],
  ['date # not $1'],
  [['awk', '{ print $1 }']],
])('run: %j has a $1 of its own', (run) => expect(problemsWith({ run })).toEqual([]));

test("a POSIX class is warned of in a parameter's pattern, which is JavaScript's alone", () => {
  expect(problemsWith({ run: 'a $n', params: { n: { pattern: '[[:digit:]]' } } })).toEqual([
    '1 warning a JavaScript regex has no POSIX class [:digit:]',
  ]);
});
