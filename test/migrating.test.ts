import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { hostForTest } from './support/pipe-client.js';
import { hasProgram, pcpPipe, run, tempFolder } from './support/programs.js';

const PAGE = readFileSync(join(PACKAGE_ROOT, 'docs/migrating.md'), 'utf8');
const CHECK_DISK = '/usr/lib/nagios/plugins/check_disk';

/** A section's code blocks by language, with whoever runs the test in place of the accounts. */
function blocksOf(tool) {
  const section = PAGE.split(/^## /m).find((text) => text.startsWith(`From ${tool}`));
  const own = section.replace(/(?<=user: |users: \[)\w+/g, userInfo().username);
  return Object.fromEntries([...own.matchAll(/^```(\w+)\n(.*?)^```/gms)].map((match) => match.slice(1)));
}

function saved(name, text) {
  const path = join(tempFolder(), name);
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** What `try` gives, as `{ 'metric label': value }`. */
async function tried(yaml, ...args) {
  const { stdout } = await pcpPipe(['try', '--json', '-c', saved('a.yaml', yaml), ...args]);
  return Object.fromEntries(
    JSON.parse(stdout).metrics.map(({ name, labels, value }) => [
      [name.split('.').at(-1), ...Object.values(labels)].join(' '),
      value,
    ]),
  );
}

const SHOP = { 'requests 200': 2, 'requests 503': 1, sent: 1020 };

test("the rules that replace mtail's program count the log", async () => {
  const { log, yaml } = blocksOf('mtail');
  expect(await tried(yaml, 'shop', '--input', saved('shop.log', log))).toEqual(SHOP);
});

test.skipIf(!hasProgram('mtail'))("mtail's program gives the same counts", async () => {
  const { log, mtail } = blocksOf('mtail');
  const files = ['--progs', saved('shop.mtail', mtail), '--logs', saved('shop.log', log)];
  const flags = ['--one_shot', '--one_shot_format=prometheus', '--emit_prog_label=false', '--logtostderr'];
  const { stdout } = await run(['mtail', ...flags, ...files]);
  const samples = [...stdout.matchAll(/^(\w+)(?:\{status="(\d+)"\})? (\d+)/gm)];
  expect(
    Object.fromEntries(samples.map(([, name, status = '', n]) => [`${name} ${status}`.trim(), Number(n)])),
  ).toEqual(SHOP);
});

test("the command that replaces Telegraf's exec reads the script's lines", async () => {
  const { log, yaml } = blocksOf('Telegraf');
  const script = saved('queues', `#!/bin/sh\ncat <<END\n${log}END\n`);
  expect(await tried(yaml.replace('/usr/local/bin/queues', script), 'queues')).toEqual({
    'depth mail': 12,
    'depth print': 0,
    'oldest mail': 3.5,
    'oldest print': 0,
  });
});

test.skipIf(!existsSync(CHECK_DISK))(
  "the commands that replace NRPE pass on the plugin's verdict",
  async () => {
    const { ini, yaml } = blocksOf('NRPE');
    const direct = await run(ini.trim().replace(/.*=/, '').split(' '));
    const host = await hostForTest({ files: { 'a.yaml': yaml } });
    const { status, stdout } = await pcpPipe(['run', '-h', host.host, 'check_root']);
    expect([status, stdout.split(' - ')[0]]).toEqual([direct.status, direct.stdout.split(' - ')[0]]);

    const [, amount, unit] = /\| *\/=(\d+)(\w+);/.exec(direct.stdout);
    const used = (await tried(yaml, 'root_disk'))['used /'];
    // The disk is in use meanwhile.
    expect(used / (amount * { B: 1, MB: 1e6, MiB: 2 ** 20 }[unit])).toBeCloseTo(1, 1);
  },
);
