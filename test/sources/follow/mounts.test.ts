import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mayPassThrough, parseGlob } from '../../../src/sources/follow/glob.js';
import { networkMountsIn } from '../../../src/sources/follow/network-mounts.js';
import { tempFolder } from '../../support/programs.js';
import { follow } from './following.js';

/** A folder that passes for a network mount, with a log in it, and whose answers can be held back. */
function mountedLog(text) {
  const folder = fs.realpathSync(tempFolder());
  const log = join(folder, 'app.log');
  fs.writeFileSync(log, text);
  let hang;
  let release;
  const mounts = { list: () => [folder], answer: async () => hang };
  return {
    folder,
    log,
    options: { mounts, from: 'start', timing: { silentMs: 50 } },
    hang: () => void (hang = new Promise((resolve) => (release = resolve))),
    recover: () => release(),
  };
}

const descriptorsOf = (path) =>
  fs.readdirSync('/proc/self/fd').filter((fd) => {
    const link = `/proc/self/fd/${fd}`;
    return fs.existsSync(link) && fs.readlinkSync(link) === path;
  });

test('network mounts are told from local ones by their type', () => {
  const table = String.raw`root / nfs4 rw 0 0
/dev/sda1 /var ext4 rw 0 0
/dev/sdb1 /win fuseblk rw 0 0
nfsd /proc/fs/nfsd nfsd rw 0 0
filer:/logs /mnt/web\040logs nfs4 rw,hard 0 0
me@host: /mnt/far fuse.sshfs rw 0 0
`;
  expect(networkMountsIn(table)).toEqual(['/mnt/web logs', '/mnt/far']);
});

test.each([
  ['/mnt/web/app.log', true],
  ['/mnt/w*/*.log', true],
  ['/*/web', true],
  ['/mnt/web2/app.log', false],
  ['/mnt/db*/app.log', false],
  ['/m*', false],
])('whether %s may lead through /mnt/web is %s', (pattern, expected) => {
  expect(mayPassThrough(parseGlob(pattern), '/mnt/web')).toBe(expected);
});

test.each([
  ['by name', ({ log }) => log],
  ['by a glob', ({ folder }) => `${folder}/*.log`],
  [
    'through a symlink',
    ({ log }) => {
      const link = join(tempFolder(), 'link.log');
      fs.symlinkSync(log, link);
      return link;
    },
  ],
])('a file followed %s is left alone while its mount hangs, and no line is lost', async (_, patternFor) => {
  const mount = mountedLog('before\n');
  const pattern = patternFor(mount);
  const tail = follow(pattern, mount.options);
  await tail.gives(['before']);
  mount.hang();
  const scans = tail.scans();
  fs.appendFileSync(mount.log, 'during\n');
  await expect
    .poll(() => tail.warnings)
    .toEqual([`cannot follow ${pattern}: ${mount.folder} does not answer`]);
  expect([tail.lines(), tail.scans()]).toEqual([['before'], scans]);
  mount.recover();
  await tail.gives(['before', 'during']);
});

test('an idle file on a mount is glanced at, not scanned, and a change is still seen', async () => {
  const mount = mountedLog('one\n');
  let answers = 0;
  const mounts = { list: () => [mount.folder], answer: async () => void answers++ };
  const tail = follow(mount.log, { mounts, from: 'start', timing: { glances: 1e6 } });
  await expect.poll(() => answers).toBeGreaterThan(50);
  expect(tail.scans()).toBeLessThan(10);
  const other = join(tempFolder(), 'new.log');
  fs.writeFileSync(other, 'two\n');
  fs.renameSync(other, mount.log);
  await expect.poll(tail.lines).toEqual(['one', 'two']);
});

test('a backlog is not read on once its mount hangs', async () => {
  const mount = mountedLog(`${'x'.repeat(1023)}\n`.repeat(3000));
  let bytes = 0;
  const receive = (lines) => {
    if (bytes === 0) mount.hang();
    bytes += lines.length;
  };
  const tail = follow(mount.log, { ...mount.options, receive });
  await expect.poll(() => tail.warnings).toHaveLength(1);
  expect(bytes).toBe(2 ** 20);
  mount.recover();
  await expect.poll(() => bytes).toBe(3000 * 1024);
});

test('a stop does not wait for a hung mount, and the file is closed once that answers', async () => {
  const mount = mountedLog('one\n');
  const tail = follow(mount.log, mount.options);
  await tail.gives(['one']);
  mount.hang();
  await expect.poll(() => tail.warnings).toHaveLength(1);
  expect((await tail.stop()).positions).toMatchObject([{ offset: 4 }]);
  expect(descriptorsOf(mount.log)).toHaveLength(1);
  mount.recover();
  await expect.poll(() => descriptorsOf(mount.log)).toEqual([]);
});
