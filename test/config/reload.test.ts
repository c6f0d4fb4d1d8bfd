import { expect, test } from 'vitest';
import { whoMayRun } from '../../src/config/permissions.js';
import { parseFile } from '../../src/config/parse-file.js';
import { NOTHING_LOADED, reload } from '../../src/config/reload.js';

const UNREADABLE = undefined;
const OPEN = 'everyone, even unidentified callers';
const access = (...rules) => ['[access]', ...rules].join('\n');
const yamlWith = (allow) => `commands: { c: { user: u, run: a, allow: ${allow} } }`;

/** Loads each state of the disk in turn, and says who may then run each command. */
async function after(...states) {
  let loaded = NOTHING_LOADED;
  for (const files of states) {
    const entries = Object.entries(files).map(([path, text]) => ({ path, text }));
    const readable = entries.filter(({ text }) => text !== UNREADABLE);
    const parsed = new Map(
      await Promise.all(readable.map(async (file) => [file.path, await parseFile(file)])),
    );
    const folders = new Set(
      entries.filter(({ path }) => path.includes('/')).map(({ path }) => path.split('/')[0]),
    );
    loaded = reload(loaded, { entries, folders, problems: [] }, parsed);
  }
  const { configuration } = loaded;
  const who = (command) =>
    configuration.held.has(command.name) ? 'held' : whoMayRun(configuration, command);
  return {
    who: Object.fromEntries([...configuration.commands].map(([name, command]) => [name, who(command)])),
    from: configuration.commands.get('c')?.at.file,
    messages: configuration.problems.map(({ message }) => message).join('\n'),
  };
}

const a = 'c u true';
const bobOnly = access('allow user bob : c');

test.each([
  ['has an error', 'broken'],
  ['cannot be read', UNREADABLE],
])('a file that %s keeps its last good version while another loads', async (_, broken) => {
  const first = { a, b: access('allow user bob : c', 'allow user jane : c') };
  expect((await after(first, { ...first, a: broken }, { a: broken, b: bobOnly })).who).toEqual({
    c: 'user bob',
  });
});

test('a folder that cannot be read keeps all that was in it', async () => {
  const states = [{ 'd/a': a, 'd/b': bobOnly }, { d: UNREADABLE }, { d: UNREADABLE }];
  expect((await after(...states)).who).toEqual({ c: 'user bob' });
});

test('a classic file with no good version refuses everyone until it is mended or gone', async () => {
  const broken = { a, b: access('allow user') };
  expect((await after({ a }, broken)).who).toEqual({ c: 'nobody, until b is mended' });
  expect((await after(broken, broken)).who).toEqual({ c: 'nobody, until b is mended' });
  expect((await after(broken, { a, b: bobOnly })).who).toEqual({ c: 'user bob' });
  expect((await after(broken, { a })).who).toEqual({ c: OPEN });
});

test("a lock-out outlasts a fault in its file's folder", async () => {
  expect((await after({ a, 'd/b': 'broken' }, { a, d: UNREADABLE })).who).toEqual({
    c: 'nobody, until d/b is mended',
  });
});

test('a YAML file with no good version costs only its own commands', async () => {
  expect((await after({ a, 'b.yaml': 'commands: { d: { user: u, run: a, x: 1 } }' })).who).toEqual({
    c: OPEN,
  });
});

test.each([
  ['emptied', { a, b: '' }],
  ['deleted', { a }],
  ['cut off within a name', { a, b: access('allow user bob : x') }],
  ['cut down to its disallow', { a, b: access('disallow user eve : *') }],
])('a rules file that is %s opens nothing', async (_, files) => {
  const { who, messages } = await after({ a, b: bobOnly }, files, files);
  expect(who).toEqual({ c: 'held' });
  expect(messages).toContain('until the agent restarts');
});

test('a command stays guarded across its own absence, and new rules release it', async () => {
  expect((await after({ a, b: bobOnly }, {}, { a })).who).toEqual({ c: 'held' });
  expect((await after({ a, b: bobOnly }, { a }, { a, b: access('allow user jane : *') })).who).toEqual({
    c: 'user jane',
  });
});

test('an emptied file keeps its bans, until it is deleted or says something', async () => {
  const first = {
    a: `${a}\n${access('allow group g : c')}`,
    b: access('disallow user eve : c', 'allow user bob : c'),
  };
  const emptied = { ...first, b: '' };
  expect((await after(first, emptied, emptied)).who).toEqual({ c: 'group g; but not user eve' });
  expect((await after(first, emptied, { ...first, b: '# no bans' })).who).toEqual({ c: 'group g' });
  expect((await after(first, emptied, { a: first.a })).who).toEqual({ c: 'group g' });
});

test("a clash of names leaves the command where it was, and the newcomer's rules still count", async () => {
  const { who, from, messages } = await after(
    { b: a },
    { a: `${a}\nd u true\n${access('allow user bob : d')}`, b: a },
  );
  expect([who, from]).toEqual([{ c: OPEN, d: 'user bob' }, 'b']);
  expect(messages).toBe('duplicate name: "c" is already defined at b:1');
});

test("a YAML command's allow never opens another of the same name", async () => {
  expect((await after({ a, b: bobOnly, 'c.yaml': yamlWith('everyone') })).who).toEqual({ c: 'user bob' });
});

test('a command that moves out of a file that then breaks takes its new rules', async () => {
  const moved = { 'a.yaml': '[', 'b.yaml': yamlWith('{ users: [bob] }') };
  expect((await after({ 'a.yaml': yamlWith('everyone') }, moved)).who).toEqual({ c: 'user bob, user root' });
});
