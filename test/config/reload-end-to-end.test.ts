import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { classic, clientOf, hostForTest, ME } from '../support/pipe-client.js';
import { attempt, REFUSED, reloaded } from './host.js';

const yaml = (word, allow = 'everyone') =>
  `commands: { y: { user: ${ME}, run: [echo, ${word}], allow: ${allow} } }`;
const allowMe = `[access]\nallow user ${ME} : c\n`;

async function start(files) {
  const host = await hostForTest({ files });
  const client = await clientOf(host);
  const write = (name, text) => reloaded(client, () => host.writeConfig(name, text));
  const remove = (name) => reloaded(client, () => rmSync(join(host.configFolder, name)));
  return { host, client, write, remove };
}

test('adding, editing and deleting a file takes effect, and a running command is undisturbed', async () => {
  const { host, client, write, remove } = await start({
    'a.conf': classic({ slow: 'until [ -e go ]; do sleep 0.05; done; echo old' }),
  });
  const runner = await clientOf(host);
  await runner.start('slow');

  await write('b.yaml', yaml('one'));
  expect(await attempt(client, 'y')).toBe('one\n');
  await write('b.yaml', yaml('two'));
  expect(await attempt(client, 'y')).toBe('two\n');
  await remove('b.yaml');
  await expect(attempt(await clientOf(host), 'y')).rejects.toThrow('no command named y');
  await write('a.conf', classic({ slow: 'echo new' }));

  writeFileSync(join(host.folder, 'go'), '');
  expect((await runner.drain('slow')).bytes.toString()).toBe('old\n');
  expect(await attempt(runner, 'slow')).toBe('new\n');
});

test('emptying a rules file opens nothing until a restart, and the log says so', async () => {
  const { host, client } = await start({
    'a.conf': classic({ c: 'echo 1' }),
    rules: '[access]\nallow user nobody : c',
  });
  await reloaded(client, () => truncateSync(join(host.configFolder, 'rules')));
  expect(await attempt(client, 'c')).toBe(REFUSED);
  await expect.poll(() => JSON.stringify(host.log())).toContain('until the agent restarts');
  await host.restart();
  expect(await attempt(await clientOf(host), 'c')).toBe('1\n');
});

test('broken files keep their last good version, are counted, and hold up no revocation', async () => {
  const { client, write } = await start({
    'a.conf': classic({ c: 'echo 1', d: 'echo 2' }),
    'b.yaml': yaml('one'),
    rules: allowMe,
  });
  await write('a.conf', 'c');
  await write('b.yaml', yaml('two', 'nobody'));
  expect(await client.value('config.errors')).toBe(2);
  expect([await attempt(client, 'c'), await attempt(client, 'y')]).toEqual(['1\n', 'one\n']);

  await write('rules', '[access]\nallow user daemon : c');
  expect([await attempt(client, 'c'), await attempt(client, 'd')]).toEqual([REFUSED, '2\n']);
  await write('b.yaml', yaml('two'));
  expect([await client.value('config.errors'), await attempt(client, 'y')]).toEqual([1, 'two\n']);
});

test('starting with a broken classic file refuses everyone until it is mended', async () => {
  const { client, write } = await start({
    'a.conf': classic({ c: 'echo 1' }),
    'b.yaml': yaml('one'),
    rules: '[access]\nallow user',
  });
  expect([await attempt(client, 'c'), await attempt(client, 'y')]).toEqual([REFUSED, REFUSED]);
  expect(await client.value('run.message', 'c')).toContain('pipe.conf.d/rules');
  await write('rules', allowMe);
  expect([await attempt(client, 'c'), await attempt(client, 'y')]).toEqual(['1\n', 'one\n']);
});
