import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { shellQuote } from '../../src/os/shell-quote.js';
import { isRoot, run, start } from '../support/programs.js';

const AGENT = join(PACKAGE_ROOT, 'pmdas/simple/pmdasimple.js');

async function simpleHost() {
  const folder = makeHostFolder();
  writeFileSync(
    join(folder, 'agent'),
    `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(AGENT)}\n`,
    { mode: 0o755 },
  );
  const host = await startPmcd({
    folder,
    agents: ['simple 253 pipe binary ./agent'],
    namespace: ['simple 253:*:*'],
    tcp: true,
  });
  onTestFinished(() => host.stop());
  return host;
}

test('the simple agent is under 50 lines', () => {
  expect(readFileSync(AGENT, 'utf8').split('\n').length).toBeLessThan(50);
});

test('pmcd serves its values, units and labels, and it refuses an anonymous store', async () => {
  const host = await simpleHost();
  const { stdout } = await run(['pminfo', '-h', host.host, '-dfl', 'simple']);
  expect(stdout).toMatch(/Units: byte\n.*\n +inst \[0 or "\/"\] value \d+/);
  expect(stdout).toMatch(/inst \[1 or "\/tmp"\] labels .*"agent":"simple".*"folder":"\/tmp"/);
  expect(stdout).toContain('value "hello"');
  const store = await run(['pmstore', '-h', `127.0.0.1:${host.port}`, 'simple.greeting', 'hi']);
  expect(store.stdout + store.stderr).toContain('No permission');
});

test.skipIf(!isRoot)('a store changes the value and reaches pmval as an event', async () => {
  const host = await simpleHost();
  const pmval = start(['stdbuf', '-oL', 'pmval', '-h', host.host, '-t', '0.02', 'simple.changes']);
  onTestFinished(() => void pmval.child.kill());
  const storeThenLook = async () =>
    (await run(['pmstore', '-h', host.host, 'simple.greeting', 'hi'])) && pmval.output();
  await expect.poll(storeThenLook).toContain('simple.greeting "hi"');
  expect((await run(['pminfo', '-h', host.host, '-f', 'simple.greeting'])).stdout).toContain('value "hi"');
});

test("the manual's way to test an agent works without root", async () => {
  const manual = readFileSync(join(PACKAGE_ROOT, 'docs/agent-library.md'), 'utf8');
  const [, script] = /^## Testing it without root.*?^```sh\n(.*?)^```/ms.exec(manual);
  const { stdout, stderr } = await run(['sh', '-ec', script], { cwd: dirname(AGENT) });
  expect(stderr).toBe('');
  expect(stdout).toMatch(/inst: 1 name: "\/tmp".*inst \[1 or .*\] value \d+.* value "hi"/s);
});

test.each([
  ['too short', 4],
  ['negative', -1],
  ['too long', 2 ** 30],
])('a PDU length that is %s ends the agent with a reason', async (_, length) => {
  const input = Buffer.alloc(12);
  input.writeInt32BE(length);
  expect(await run([process.execPath, AGENT], { input })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`PDU length ${length}`),
  });
});

test('an unknown option of serveAgent is warned of', async () => {
  const script = `import { serveAgent } from 'pcp-pipe/pmda';
    serveAgent({ name: 'a', domain: 9, metrics: [], deadline: 5 });`;
  const { status, stderr } = await run([process.execPath, '--input-type=module', '-e', script], {
    cwd: PACKAGE_ROOT,
  });
  expect(stderr).toContain(
    'serveAgent("a") ignores the unknown option "deadline"; did you mean "deadlineMs"?',
  );
  expect(status).toBe(0);
});
