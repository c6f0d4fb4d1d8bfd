import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { hasProgram, isRoot, start, tempFolder } from '../../support/programs.js';
import { BYSTANDERS, COUNT, alwaysOnHost } from './always-on-host.js';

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

test.skipIf(!canMount)(
  'a hung mount holds up only the sources on it, however they came to be there',
  async () => {
    const { backing, mountPoint, server } = await fuseMount();
    for (const name of ['open', 'busy', 'linked', 'late'])
      writeFileSync(join(backing, `${name}.log`), 'one\n');
    writeFileSync(join(backing, 'busy.log'), 'x\n'.repeat(2_000_000));
    const far = (path) => ({ follow: path, from: 'start', ...COUNT });
    const folder = makeHostFolder();
    const link = join(folder, 'link.log');
    const commands = (log) => ({
      ...BYSTANDERS(log),
      open: far(join(mountPoint, 'open.log')),
      busy: far(join(mountPoint, 'busy.log')),
      linked: far(link),
    });
    const wrapper = ['nsenter', '--mount', '--target', `${server.pid}`, 'env', '-C', folder];
    const host = await alwaysOnHost(commands, { folder, wrapper });
    await expect.poll(host.values).toMatchObject({ 'open.n': 1 });
    expect(host.workers()).toHaveLength(2);

    // With files open, in the midst of reads; under a symlink that the shared worker follows; and before a new source.
    server.kill('SIGSTOP');
    appendFileSync(join(backing, 'open.log'), 'two\n');
    symlinkSync(join(mountPoint, 'linked.log'), link);
    host.configure({ ...commands(host.logPath), late: far(join(mountPoint, 'late.log')) });
    await expect.poll(() => host.warningsOf('open').join()).toContain(`${mountPoint} does not answer`);
    await expect.poll(() => host.warningsOf('linked').join()).toContain('does not answer');
    await host.expectUnhurt();

    server.kill('SIGCONT');
    await expect
      .poll(host.values)
      .toEqual({ 'calm.n': 1, 'open.n': 2, 'busy.n': 2_000_000, 'linked.n': 1, 'late.n': 1 });
  },
);
