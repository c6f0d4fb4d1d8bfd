import { readFileSync } from 'node:fs';
import { statfs } from 'node:fs/promises';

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
/** One for each mount, however many sources wait, as each holds a pool thread while it hangs. */
const questions = new Map<string, Promise<void>>();

export const hostMounts: NetworkMounts = {
  list() {
    if (performance.now() >= known.staleAt) {
      const mountPoints = networkMountsIn(readFileSync('/proc/self/mounts', 'utf8'));
      known = { mountPoints, staleAt: performance.now() + TABLE_LIFE_MS };
    }
    return known.mountPoints;
  },

  answer(mountPoint) {
    const answered = (): void => void questions.delete(mountPoint);
    // Unlike `stat`, this is never served from a cache.
    const question = questions.get(mountPoint) ?? statfs(mountPoint).then(answered, answered);
    questions.set(mountPoint, question);
    return question;
  },
};
