import { spawnSync, type SpawnSyncOptions } from 'node:child_process';

/** Runs a program to its end and returns its stdout, or throws with all that it said. */
export function runTool(
  program: string,
  args: readonly string[],
  options: Pick<SpawnSyncOptions, 'env' | 'uid' | 'gid'> = {},
): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    ...options,
    cwd: '/',
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return stdout;
  throw new Error(`${program} failed: ${error?.message ?? (stdout + stderr).trim()}`);
}
