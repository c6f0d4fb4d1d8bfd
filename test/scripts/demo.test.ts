import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { run, start, tempFolder } from '../support/programs.js';

/** Starts the demo from a checkout whose path has a space, with a temporary folder of its own. */
async function startDemo() {
  const folder = tempFolder();
  const checkout = join(folder, 'my checkout');
  const temporary = join(folder, 'tmp');
  for (const path of [checkout, temporary]) mkdirSync(path);
  await run(['cp', '-r', 'package.json', 'dist', 'pmdas', 'scripts', 'src', checkout], { cwd: PACKAGE_ROOT });
  await run(['ln', '-s', join(PACKAGE_ROOT, 'node_modules'), checkout]);
  const env = { ...process.env, TMPDIR: temporary, TSX_DISABLE_CACHE: '1' };
  const demo = start([process.execPath, '--import', 'tsx', 'scripts/demo.ts'], { cwd: checkout, env });
  return { ...demo, leftovers: () => readdirSync(temporary).filter((name) => name.startsWith('pcp-pipe')) };
}

test("the demo shows a command's lines and a log's metrics, and cleans up", async () => {
  const demo = await startDemo();
  const { status, stdout, stderr } = await demo.done;
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const lines = [...stdout.matchAll(/pipe\.line "(.*)"/g)].map(([, line]) => `${line}\n`);
  expect(lines).toHaveLength(5);
  expect(stdout).toMatch(/pipe\.command\.lines\n.* value 5\n/);
  expect(stdout).toMatch(new RegExp(`pipe\\.command\\.bytes\n.* value ${lines.join('').length}\n`));
  expect(stdout).toMatch(/pipe\.metrics\.shop\.requests\n.*"200"\] value 2\n.*"503"\] value 1\n/);
  expect(stdout).toMatch(/pipe\.metrics\.shop\.sent\n +value 1020\n/);
  expect(demo.leftovers()).toEqual([]);
});

test('an interrupted demo cleans up too', async () => {
  const demo = await startDemo();
  await expect.poll(demo.output).toContain('$ pmval');
  expect(demo.leftovers()).toHaveLength(1);
  demo.child.kill('SIGINT');
  expect((await demo.done).status).toBe(1);
  expect(demo.leftovers()).toEqual([]);
});
