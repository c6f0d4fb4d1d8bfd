import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { hasProgram, isRoot, start, tempFolder } from '../../support/programs.js';
import { alwaysOnHost } from './always-on-host.js';

const canMount =
  isRoot &&
  hasProgram('bindfs') &&
  spawnSync('unshare', ['--mount', 'sh', '-c', ': <>/dev/fuse']).status === 0;

/** A FUSE mount in a namespace of its own, which hangs while its server is suspended. */
async function fuseMount() {
  const [backing, mountPoint] = ['backing', 'mounted'].map((name) => join(tempFolder(), name));
  for (const folder of [backing, mountPoint]) mkdirSync(folder);
  const { child: server, done } = start(['unshare', '--mount', 'bindfs', '-f', backing, mountPoint]);
  onTestFinished(async () => void (server.kill('SIGKILL'), await done));
  await expect.poll(() => readFileSync(`/proc/${server.pid}/mounts`, 'utf8')).toContain(` ${mountPoint} `);
  return { backing, mountPoint, server };
}

test.skipIf(!canMount)('a hung mount holds up only the source that follows it', async () => {
  const { backing, mountPoint, server } = await fuseMount();
  writeFileSync(join(backing, 'far.log'), 'one\n');
  const count = { from: 'start', metrics: { n: { type: 'count' } } };
  const folder = makeHostFolder();
  const host = await alwaysOnHost(
    (log) => ({ near: { follow: log, ...count }, far: { follow: join(mountPoint, 'far.log'), ...count } }),
    { folder, wrapper: ['nsenter', '--mount', '--target', `${server.pid}`, 'env', '-C', folder] },
  );
  await expect.poll(host.values).toEqual({ 'near.n': 0, 'far.n': 1 });

  // It hangs while the agent is down, as a hang in the midst of a read cannot be guarded against.
  const firstAgent = host.agentPid();
  await host.halt();
  await expect.poll(() => existsSync(`/proc/${firstAgent}/cwd`)).toBe(false);
  server.kill('SIGSTOP');
  appendFileSync(join(backing, 'far.log'), 'two\n');
  await host.restart();
  await expect.poll(() => JSON.stringify(host.log())).toContain(`${mountPoint} does not answer`);
  host.append('a line\n');
  await expect.poll(host.values).toEqual({ 'near.n': 1, 'far.n': 1 });

  server.kill('SIGCONT');
  await expect.poll(host.values).toEqual({ 'near.n': 1, 'far.n': 2 });
});
