// The agent's limits on what callers and followed folders make it spend, under a memory cap.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PM_ERR } from '../../src/model/errors.js';
import { ME, classic, clientOf, hostForTest } from '../support/pipe-client.js';
import { tempFolder } from '../support/programs.js';
import { CAP_KIB } from './memory-cap.js';

const BADSTORE = { code: PM_ERR.BADSTORE };
const yaml = (keys) => ({ 'a.yaml': `commands: { c: { user: ${ME}, allow: everyone, ${keys} } }` });

async function cappedAgent(files) {
  const host = await hostForTest({ files, prelude: `ulimit -d ${CAP_KIB}` });
  const client = await clientOf(host);
  await expect.poll(() => client.value('config.loads')).toBe(1);
  return { client, log: host.log, logged: (event) => host.log().filter((line) => line.event === event) };
}

test('a value may have 4,096 bytes, and the log keeps 256 of a refused store', async () => {
  const { client, logged } = await cappedAgent(yaml('run: [echo, $v], params: { v: }'));
  expect((await client.run('c', 'a'.repeat(4096))).bytes).toHaveLength(4097);
  await expect(client.start('c', 'a'.repeat(4097))).rejects.toMatchObject(BADSTORE);
  expect(logged('refused')).toMatchObject([{ stored: 'a'.repeat(256) }]);
});

test('spare values take no room in the log', async () => {
  const { client, logged } = await cappedAgent({ a: classic({ c: 'echo $1' }) });
  await client.run('c', 'a '.repeat(32_000));
  expect([...logged('start'), ...logged('end')].map(({ parameters }) => parameters)).toEqual([
    { 1: 'a' },
    { 1: 'a' },
  ]);
});

test('nor do a thousand choices', async () => {
  const choices = Array.from({ length: 1000 }, (_, index) => `choice${index}`);
  const { client, logged } = await cappedAgent(
    yaml(`run: [echo, $v], params: { v: { choices: [${choices}] } }`),
  );
  await expect(client.start('c', 'other')).rejects.toMatchObject(BADSTORE);
  expect(logged('refused')[0].msg).toMatch(/^.{1000,1100}is not a choice$/);
});

test("one store's patterns share one deadline", async () => {
  // Each value matches, but only after some millions of steps.
  const names = Array.from({ length: 64 }, (_, index) => `p${index}`);
  const params = names.map((name) => `${name}: { pattern: '(a+)+b|a*' }`);
  const { client } = await cappedAgent(yaml(`run: 'true', params: { ${params} }`));
  await expect(client.start('c', names.map(() => 'a'.repeat(22)).join())).rejects.toMatchObject(BADSTORE);
  expect(await client.value('run.message', 'c')).toContain('takes too long to match');
});

test('the log keeps the last 2 KiB of a private stderr', async () => {
  const { client, logged } = await cappedAgent({ a: classic({ c: 'printf X%02048d 0 >&2; false' }) });
  await client.run('c');
  expect(logged('end')).toMatchObject([{ stderr: '0'.repeat(2048) }]);
});

test('16 runs of a YAML command may go at once', async () => {
  const host = await hostForTest({ files: yaml('run: [sleep, 600]'), prelude: `ulimit -d ${CAP_KIB}` });
  const clients = await Promise.all(Array.from({ length: 17 }, () => clientOf(host)));
  await expect.poll(() => clients[0].value('config.loads')).toBe(1);
  for (const client of clients.slice(1)) await client.start('c');
  await expect(clients[0].start('c')).rejects.toMatchObject({ code: PM_ERR.AGAIN });
  expect(await clients[0].value('run.message', 'c')).toContain('the limit of 16 runs');
});

test('of the files that cannot be followed, the log names 10', async () => {
  const folder = tempFolder();
  for (let index = 0; index < 12; index++) symlinkSync('/dev/null', join(folder, `${index}.log`));
  writeFileSync(join(folder, 'good.log'), 'a\n');
  const { client, log } = await cappedAgent(yaml(`follow: '${folder}/*.log', from: start`));
  await expect.poll(() => client.value('command.lines', 'c')).toBe(1);
  const complaints = log()
    .map(({ msg }) => msg)
    .filter((text) => text.startsWith('cannot follow'));
  expect(complaints).toHaveLength(11);
  expect(complaints.at(-1)).toContain('not listed');
});

test('a fetch of a run that waits gets about 10,000 records, and the next gets the rest', async () => {
  const { client } = await cappedAgent({ a: classic({ c: 'seq 12000' }) });
  await client.start('c');
  await expect.poll(() => client.value('run.state', 'c')).toBe('exited');
  const [first, second] = [await client.events('c'), await client.events('c')];
  expect(first.length).toBeLessThan(11_000);
  expect(first.length + second.length).toBe(12_000);
});
