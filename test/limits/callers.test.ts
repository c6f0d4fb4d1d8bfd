// What a client with no rights, or a stray signal, can make the agent do.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PM_ERR } from '../../src/model/errors.js';
import { classic, clientOf, hostForTest } from '../support/pipe-client.js';
import { isRoot } from '../support/programs.js';

test('a request may name a metric 8 times, and no more', async () => {
  const client = await clientOf(await hostForTest({ files: { a: classic({ a: 'true' }) } }));
  const [pmid] = await client.pmcd.lookup(['pipe.commands']);
  const firstSet = async (times) => (await client.pmcd.fetch(Array(times).fill(pmid))).sets[0];
  expect((await firstSet(8)).values).toHaveLength(1);
  expect((await firstSet(9)).error).toBe(PM_ERR.TOOBIG);
});

test("a caller's flood of refusals is counted in full, but logged only in part", async () => {
  const host = await hostForTest({ files: { a: classic({ a: 'echo $1' }) } });
  const client = await clientOf(host);
  for (let count = 0; count < 302; count++) await expect(client.start('a', '-')).rejects.toThrow();
  expect(await client.value('command.refused', 'a')).toBe(302);
  expect(host.log().filter(({ event }) => event === 'refused')).toHaveLength(300);
  expect(host.log().at(-1).msg).toContain('not logged');
});

test.skipIf(!isRoot)('SIGUSR1 opens no debugger port', async () => {
  const host = await hostForTest({ wrapper: ['unshare', '--net'], prelude: 'exec 2>stderr' });
  const client = await clientOf(host);
  await client.value('numclients');
  process.kill(host.agentPid(), 'SIGUSR1');
  await delay(500);
  await client.value('numclients');
  expect(readFileSync(`${host.folder}/stderr`, 'utf8')).not.toMatch(/debugger|inspector/i);
});
