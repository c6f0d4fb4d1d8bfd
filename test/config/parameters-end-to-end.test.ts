import { chmodSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { PM_ERR } from '../../src/model/errors.js';
import { USERS } from '../support/accounts.js';
import { classic, clientOf, hostForTest, ME } from '../support/pipe-client.js';
import { hasProgram, isRoot, run } from '../support/programs.js';
import { attempt, hostWithAccounts, REFUSED } from './host.js';
import { folderWith, put } from './support.js';

const badStore = (client, name, stored) =>
  expect(attempt(client, name, stored), stored).rejects.toMatchObject({ code: PM_ERR.BADSTORE });

const yamlFile = (commands, user = ME) =>
  JSON.stringify({
    commands: Object.fromEntries(
      Object.entries(commands).map(([name, keys]) => [name, { user, allow: 'everyone', ...keys }]),
    ),
  });

test('classic parameters are replaced as text, and anything but letters and digits starts nothing', async () => {
  const files = {
    'a.conf': classic({
      places: 'echo /dev/$2 a$1b "${1}0"',
      tenth: 'echo $10',
      all: 'echo [$0]',
      dollar: "echo a b | awk '{print $$2}'",
      comment: 'echo none # $1',
      strict: 'echo $1 $2',
    }),
  };
  const client = await clientOf(await hostForTest({ files }));
  expect(await attempt(client, 'places', '5 sda')).toBe('/dev/sda a5b 50\n');
  expect(await attempt(client, 'places', '5,sda, spare')).toBe('/dev/sda a5b 50\n');
  expect(await attempt(client, 'tenth', 'a b c d e f g h i j')).toBe('j\n');
  expect(await attempt(client, 'all', 'a,b c')).toBe('[a b c]\n');
  expect(await attempt(client, 'dollar')).toBe('b\n');
  expect(await attempt(client, 'comment')).toBe('none\n');

  for (const stored of ['a 1;2', 'a -x', 'a é', 'a', '']) await badStore(client, 'strict', stored);
  expect(await client.value('command.starts', 'strict')).toBe(0);
});

test('a classic file means the same however it was saved', async () => {
  const spellings = {
    clean: `NAME ${ME} echo a b\n`,
    crlf: `# note\r\nNAME ${ME} echo a b\r\n\r\n`,
    bom: `\ufeffNAME ${ME} echo a b\n`,
    tabs: `\tNAME\t${ME}\techo\ta\tb\t\n`,
    continued: `NAME ${ME} \\\n  echo a \\\r\n  b\n`,
    unterminated: `NAME ${ME} echo a b`,
  };
  const files = Object.fromEntries(
    Object.entries(spellings).map(([name, text]) => [name, text.replace('NAME', name)]),
  );
  const client = await clientOf(
    await hostForTest({ files: { ...files, comments: '# only\n', empty: '', 'clean.bak': files.clean } }),
  );
  for (const name of Object.keys(spellings)) {
    expect([await client.value('commands', name), await attempt(client, name)]).toEqual([
      'echo a b',
      'a b\n',
    ]);
  }
  expect(await client.value('config.errors')).toBe(0);
});

test('an agent with no configuration at all runs, and takes its first file later', async () => {
  const host = await hostForTest();
  const client = await clientOf(host);
  expect(await client.value('config.errors')).toBe(0);
  host.writeConfig('a.conf', classic({ first: 'echo 1' }));
  await expect.poll(() => attempt(client, 'first')).toBe('1\n');
});

test("an unknown user fails only that command's store", async () => {
  const client = await clientOf(
    await hostForTest({ files: { a: `lost no-such-user true\n${classic({ fine: 'echo 1' })}` } }),
  );
  expect(await attempt(client, 'lost')).toBe(REFUSED);
  expect(await client.value('run.message', 'lost')).toContain('no-such-user');
  expect(await attempt(client, 'fine')).toBe('1\n');
});

test('typed parameters arrive as plain text in both forms of run, and the agent itself refuses bad ones', async () => {
  const params = { v: { pattern: '[^]*' } };
  const files = {
    'a.yaml': yamlFile({
      list: { run: ['printf', '<%s>', '$v'], params },
      shell: { run: 'printf "<%s>" "$v"', params },
    }),
  };
  const client = await clientOf(await hostForTest({ files }));
  for (const name of ['list', 'shell']) {
    for (const v of ['-x', 'a\nb', 'a\0b', 'a'.repeat(4097)])
      await badStore(client, name, JSON.stringify({ v }));
    expect(await client.value('command.starts', name)).toBe(0);
    for (const v of ['dm-0', '/var/log/x.log', 'a b', '50%', '; id', '$(id)', '`id`', `"it's"`, '*', '$v']) {
      expect(await attempt(client, name, JSON.stringify({ v }))).toBe(`<${v}>`);
    }
    expect(await attempt(client, name, 'dm-0')).toBe('<dm-0>');
  }
});

test('a path cannot leave its folder by .. or by a symlink', async () => {
  const root = realpathSync(folderWith({ 'logs/x.log': 'public\n', secret: 'secret\n' }));
  symlinkSync('../secret', join(root, 'logs/link'));
  const files = {
    'a.yaml': yamlFile({
      show: { run: ['cat', '$file'], params: { file: { type: 'path', under: `${root}/logs` } } },
    }),
  };
  const client = await clientOf(await hostForTest({ files }));
  expect(await attempt(client, 'show', 'x.log')).toBe('public\n');
  for (const file of ['../secret', 'link', `${root}/secret`])
    await badStore(client, 'show', JSON.stringify({ file }));
});

test.skipIf(!isRoot || !hasProgram('gcc'))(
  'PATH and LD_PRELOAD in env apply only once root is given up',
  async () => {
    const folder = folderWith({ notes: '' });
    const [notes, library] = [join(folder, 'notes'), join(folder, 'note-uid.so')];
    chmodSync(folder, 0o755);
    chmodSync(notes, 0o666);
    const source = fileURLToPath(new URL('fixtures/note-uid.c', import.meta.url));
    await run(['gcc', '-shared', '-fPIC', `-DNOTES="${notes}"`, '-o', library, source]);
    for (const decoy of ['setpriv', 'sh', 'env', 'mine']) {
      chmodSync(put(folder, decoy, `#!/bin/sh\necho ${decoy}; /usr/bin/id -u >>'${notes}'\n`), 0o755);
    }

    const env = { PATH: folder, LD_PRELOAD: library };
    const commands = {
      list: { run: ['mine'], env },
      shell: { run: 'mine', env },
      pty: { run: ['mine'], env, pty: true },
    };
    const client = await clientOf(await hostWithAccounts({ 'a.yaml': yamlFile(commands, 'bob') }));
    for (const name of Object.keys(commands)) expect(await attempt(client, name)).toBe('mine\n');
    const uids = readFileSync(notes, 'utf8').trim().split('\n');
    // More than the script's own three notes, so the library was loaded.
    expect(uids.length).toBeGreaterThan(3);
    expect(new Set(uids)).toEqual(new Set([String(USERS.bob.uid)]));
  },
);
