import type { Stats } from 'node:fs';
import { lstat, readlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MAX_SYMLINKS = 40;
const STICKY = 0o1000;

/** A folder, symlink or file on the way to a path. It has no stats if it could not be looked at. */
export interface Step {
  readonly path: string;
  stats?: Stats;
}

/** Resolves a path from a real folder as the kernel does. All that it passes is added to `steps`, even if it rejects. */
export async function tracePath(path: string, steps: Step[], from = '/'): Promise<Required<Step>> {
  const remaining = path.split('/').reverse();
  let current = from;
  let symlinks = 0;
  for (;;) {
    const name = remaining.pop() ?? '';
    const step: Step = { path: join(current, name) };
    steps.push(step);
    const stats = (step.stats = await lstat(step.path));
    if (stats.isSymbolicLink()) {
      if (++symlinks > MAX_SYMLINKS) throw new Error('its symlinks form a loop');
      const target = await readlink(step.path);
      remaining.push(...target.split('/').reverse());
      current = target.startsWith('/') ? '/' : dirname(step.path);
    } else if (remaining.length === 0) {
      return { path: step.path, stats };
    } else {
      current = step.path;
    }
  }
}

/** The first of the steps to a path at which someone other than root or `uid` could change what is found. */
export function weakStep(steps: readonly Step[], uid: number): Step | undefined {
  const target = steps.at(-1)?.path;
  return steps.find(({ path, stats }) => {
    if (!stats) return false;
    if (stats.uid !== 0 && stats.uid !== uid) return true;
    // Others can add to a sticky folder such as /tmp, but cannot replace what is in it.
    const onlyPassedThrough = stats.isDirectory() && (stats.mode & STICKY) !== 0 && path !== target;
    return (stats.mode & 0o022) !== 0 && !stats.isSymbolicLink() && !onlyPassedThrough;
  });
}
