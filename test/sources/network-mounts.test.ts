import { expect, test } from 'vitest';
import { networkMountOf, networkMountsIn } from '../../src/sources/network-mounts.js';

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
  expect(networkMountOf([pattern], [], ['/mnt/web']) !== undefined).toBe(expected);
});

test('a symlink that has led to a mount counts', () => {
  expect(networkMountOf(['/var/log/link'], ['/mnt/web/app.log'], ['/mnt/db', '/mnt/web'])).toBe('/mnt/web');
});
