import { readFileSync } from 'node:fs';
import { mayPassThrough, parseGlob } from '../follow/glob.js';

const NETWORK_TYPE = /^(nfs4?|cifs|smb3|ceph|9p|afs|lustre|gpfs|beegfs|virtiofs|autofs|fuse(\..*)?)$/;
/** The table is long on a host with many containers, and a load may place thousands of sources. */
const TABLE_LIFE_MS = 1000;

/** The file systems that wait for a server, and so may hang. It leaves out the root, without which nothing runs anyway. */
export function networkMountsIn(table: string): string[] {
  return table.split('\n').flatMap((line) => {
    const [, mountPoint = '/', type = ''] = line.split(' ');
    if (mountPoint === '/' || !NETWORK_TYPE.test(type)) return [];
    return mountPoint.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  });
}

let known = { mountPoints: [] as readonly string[], staleAt: 0 };

function hostMounts(): readonly string[] {
  if (performance.now() < known.staleAt) return known.mountPoints;
  try {
    const mountPoints = networkMountsIn(readFileSync('/proc/self/mounts', 'utf8'));
    known = { mountPoints, staleAt: performance.now() + TABLE_LIFE_MS };
  } catch {
    // As when descriptors have run out. A source that then hangs a shared worker is moved all the same.
  }
  return known.mountPoints;
}

/** One that the patterns may lead through, or that holds one of the real paths. It touches no file there. */
export function networkMountOf(
  patterns: readonly string[],
  paths: readonly string[],
  mounts = hostMounts(),
): string | undefined {
  const globs = patterns.map(parseGlob);
  return mounts.findLast(
    (mount) =>
      globs.some((glob) => mayPassThrough(glob, mount)) || paths.some((path) => path.startsWith(`${mount}/`)),
  );
}
