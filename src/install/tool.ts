import { spawnSync } from 'node:child_process';

/** Runs a program to its end and returns its stdout, or throws with all that it said. */
export function runTool(program: string, args: readonly string[], env = process.env): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { env, cwd: '/', encoding: 'utf8' });
  if (status === 0) return stdout;
  throw new Error(`${program} failed: ${error?.message ?? (stdout + stderr).trim()}`);
}
