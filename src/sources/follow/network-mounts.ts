import { readFileSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { lookupLane } from '../../os/lookup-lane.js';

const NETWORK_TYPE = /^(nfs4?|cifs|smb3|ceph|9p|afs|lustre|gpfs|beegfs|virtiofs|fuse(\..*)?)$/;
/** The table is long on a host with many containers. */
const TABLE_LIFE_MS = 10_000;

/** The file systems that wait for a server, and so may hang. */
export interface NetworkMounts {
  list(): readonly string[];
  /** Settles once the server has answered, if only with an error. It never rejects. */
  answer(mountPoint: string): Promise<void>;
}

/** Leaves out the root, without which nothing runs anyway. */
export function networkMountsIn(table: string): string[] {
  return table.split('\n').flatMap((line) => {
    const [, mountPoint = '/', type = ''] = line.split(' ');
    if (mountPoint === '/' || !NETWORK_TYPE.test(type)) return [];
    return mountPoint.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  });
}

let known = { mountPoints: [] as readonly string[], staleAt: 0 };

export const hostMounts: NetworkMounts = {
  list() {
    if (performance.now() >= known.staleAt) {
      const mountPoints = networkMountsIn(readFileSync('/proc/self/mounts', 'utf8'));
      known = { mountPoints, staleAt: performance.now() + TABLE_LIFE_MS };
    }
    return known.mountPoints;
  },

  // Unlike `stat`, this is never served from a cache. Each that hangs holds one of the pool's threads.
  answer: lookupLane(2, async (mountPoint: string) => void (await statfs(mountPoint).catch(() => {}))),
};
