import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { folderWith, put } from '../config/support.js';
import { pcpPipe, run, tempFolder } from '../support/programs.js';

/** Runs in the folder, on a host whose pmcd.conf is the folder's `.pmcd.conf`. */
const inFolder = (folder, env) => ({
  cwd: folder,
  env: {
    ...process.env,
    PCP_PMCDCONF_PATH: join(folder, '.pmcd.conf'),
    PCP_PIPE_NODE: process.execPath,
    ...env,
  },
});
const check = (files, ...flags) => pcpPipe(['check', '-c', '.', ...flags], inFolder(folderWith(files)));

test('every problem of a file comes in one pass, with its line and a hint', async () => {
  const { status, stdout } = await check({
    'a.conf': 'twice root true',
    'b.yaml': 'commands:\n  twice: { user: root, run: [date] }',
    'c.yaml': `commands:
  c:
    user: nobdoy
    run: [no-such-program, \${device}]
    timout: 5s
    params:
      device: { pattern: '(' }
      spare: { default: x }
    allow: { groups: [no-such-group] }
  c: {}`,
  });
  const lines = stdout.split('\n\n')[0].split('\n');
  expect(lines.filter((_, index) => index % 2 === 0)).toEqual([
    'b.yaml:2: duplicate name: "twice" is already defined at a.conf:1',
    'c.yaml:2: warning: unknown user "nobdoy"',
    'c.yaml:2: warning: program "no-such-program" is not found',
    'c.yaml:4: an unquoted ${device} in a [...] list',
    'c.yaml:5: unknown key "timout"',
    'c.yaml:7: bad pattern for "device": bad regex: unterminated group',
    'c.yaml:8: warning: unused parameter "spare"',
    'c.yaml:9: warning: unknown group "no-such-group"',
    'c.yaml:10: duplicate name: "c" is already on line 2',
  ]);
  expect(lines.filter((line) => line.startsWith('  hint: '))).toHaveLength(9);
  expect(status).toBe(1);
});

test('who may run what is told in words', async () => {
  const rules = [
    'allow user nobody : named',
    'disallow user nobody : most',
    'disallow user * : none',
    'allow group root : none\x1b',
  ];
  const { status, stdout } = await check({
    'a.conf': `${['open', 'named', 'most', 'none'].map((name) => `${name} root cd /\n`).join('')}[access]\n${rules.join('\n')}`,
    'b.yaml':
      '\ufeff---\r\ncommands:\r\n  team: { user: nobody, run: [date], allow: { groups: [root] } }\r\n',
  });
  expect(stdout).toBe(`a.conf:9: warning: no command is named "none\\x1b"
  hint: did you mean "none"?

Who may run what:
  open (as root):   everyone, even unidentified callers
  named (as root):  user nobody
  most (as root):   every identified user; but not user nobody
  none (as root):   nobody
  team (as nobody): group root, user root

5 commands, 0 errors, 1 warning
`);
  expect(status).toBe(0);
});

test('--json gives the same as data', async () => {
  const { stdout } = await check({ 'a.conf': 'c root true', 'b.yaml': 'comands:' }, '--json');
  expect(JSON.parse(stdout)).toEqual({
    ok: false,
    problems: [
      {
        file: 'b.yaml',
        line: 1,
        severity: 'error',
        message: 'unknown key "comands"',
        hint: 'did you mean "commands"?',
      },
    ],
    commands: [
      { name: 'c', user: 'root', file: 'a.conf', line: 1, who: 'everyone, even unidentified callers' },
    ],
  });
});

test("a path's folder that others can write, a missing cwd and the stock agent are warnings", async () => {
  const shared = tempFolder();
  chmodSync(shared, 0o777);
  const { status, stdout } = await check({
    'a.yaml': `commands: { c: { user: root, cwd: /no/such, run: [cat, $f], params: { f: { type: path, under: '${shared}' } } } }`,
    '.pmcd.conf': 'pipe 128 pipe binary /var/lib/pcp/pmdas/pipe/pmdapipe -d 128\n',
  });
  expect(stdout).toContain('warning: folder "/no/such" is not found');
  expect(stdout).toContain('who could swap the file that "f" names');
  expect(stdout).toContain('.pmcd.conf: warning: pmcd runs the stock pipe agent');
  expect(status).toBe(0);
});

test('a draft can be checked where PCP is not installed', async () => {
  const options = inFolder(folderWith({ a: 'c root true' }), { PCP_CONF: '/no/such', PCP_PMCDCONF_PATH: '' });
  expect(await pcpPipe(['check', '-c', 'a'], options)).toMatchObject({ status: 0, stderr: '' });
});

describe('pmdapipe -C', () => {
  function checkFile(text) {
    const folder = tempFolder();
    put(folder, 'my.conf', `# title\nc root true\n${text}\n`);
    return run([join(PACKAGE_ROOT, 'pmdas/pipe/pmdapipe'), '-C', '-c', 'my.conf'], inFolder(folder));
  }

  test.each([
    ['d', 3],
    ['d root', 3],
    ['c root false', 3],
    ['allow user root : c', 3],
    ['[access]\nallow user', 4],
    ['[access]\nallow group root', 4],
    ['[access]\nallow group root :', 4],
  ])('exits 1 for %j, and names line %i', async (text, line) => {
    expect(await checkFile(text)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(`^my.conf:${line}: (?!warning)`),
    });
  });

  test('only warns of an unknown user to run as', async () => {
    expect(await checkFile('d no-such-user true')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('my.conf:3: warning: unknown user "no-such-user"'),
    });
  });
});

test('a follow that would give no lines is a warning', async () => {
  const logs = folderWith({ 'app.log': '', 'old.gz': '' });
  const names = ['app.log', '*.log', 'ap.log', '*.txt', '', 'old.gz'];
  const commands = names.map((name, n) => `  c${n}: { user: root, follow: '${logs}/${name}' }`);
  const { status, stdout } = await check({ 'a.yaml': ['commands:', ...commands].join('\n') });
  expect(stdout.match(/^a\.yaml.*/gm)).toEqual([
    `a.yaml:4: warning: no file matches "${logs}/ap.log"`,
    `a.yaml:5: warning: no file matches "${logs}/*.txt"`,
    `a.yaml:6: warning: "${logs}/" is a folder`,
    `a.yaml:7: warning: cannot follow "${logs}/old.gz": it is compressed`,
  ]);
  expect(status).toBe(0);
});

test('several words in one item of run get a hint to split them', async () => {
  const { stdout } = await check({ 'a.yaml': 'commands: { c: { user: root, run: ["df -h"] } }' });
  expect(stdout).toContain('hint: make each word an item of the list, as in [df, -h]\n');
});

test.each(['commands: # mine\r\n  c:\r\n    user: root', 'commands: { c: { user: root } }'])(
  'YAML under a classic name is one error, with a hint to rename it: %j',
  async (text) => {
    const { status, stdout } = await check({ 'a.conf': `---\n${text}` });
    expect(stdout).toMatch(/^a.conf:2: this looks like YAML.*\n {2}hint: rename it to end in .yaml\n\n/);
    expect(status).toBe(1);
  },
);
