import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { startScript, useMmvHost } from './host.js';

const host = useMmvHost();

test('the example server counts what it serves, and tidies up', async () => {
  const server = await startScript(join(PACKAGE_ROOT, 'examples/mmv/server.js'), '0');
  const get = async (path) =>
    (await fetch(server.output().trim() + path, { headers: { connection: 'close' } })).text();
  const contents = await Promise.all(['/', '/slow', '/slow', '/absent'].map(get));
  const read = (metric) => host.values(`mmv.webapp.${metric}`);

  await expect.poll(() => read('latency.count')).toBe('4');
  expect(await read('requests')).toEqual({ '/': '1', '/slow': '2', unknown: '1' });
  expect(await read('responses')).toEqual({ 'GET::200': '3', 'GET::404': '1' });
  expect(await read('sent')).toBe(String(contents.join('').length));
  expect(await read('active')).toBe('0');
  expect(await read('version')).toBe(`"${process.version}"`);
  expect(Number(await read('rendering'))).toBeGreaterThan(300_000);

  server.child.kill();
  expect(await server.done).toMatchObject({ status: 0, stderr: '' });
  expect(readdirSync(host.folder)).toEqual(['.webapp.ids']);
});
