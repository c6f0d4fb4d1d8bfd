import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startPipeHost } from '../../scripts/pipe-host.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { shellQuote } from '../../src/os/shell-quote.js';
import { CLI, run } from '../support/programs.js';

const user = userInfo().username;
let pmcd;

beforeAll(async () => {
  const commands = ['disk_io', 'disk_free', 'uptime', 'odd$(id)'].map((name) => `${name} ${user} echo $1\n`);
  pmcd = await startPipeHost({ files: { 'a.conf': commands.join('') } });
  const launcher = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(CLI)} "$@"\n`;
  writeFileSync(join(pmcd.folder, 'pcp-pipe'), launcher, { mode: 0o755 });
});
afterAll(() => pmcd.stop());

/** What bash would offer at the end of this line. */
async function complete(line, socket = pmcd.socket) {
  const script = `
    . "$0"; COMP_LINE=$1 COMP_POINT=\${#1}; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _pcp_pipe "$1" "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; printf '%s\\n' "\${COMPREPLY[@]}"`;
  const env = { PATH: `${pmcd.folder}:${process.env.PATH}`, PMCD_SOCKET: socket };
  const file = join(PACKAGE_ROOT, 'completions/pcp-pipe.bash');
  const { stdout, stderr } = await run(['bash', '--norc', '-c', script, file, line, ...line.split(' ')], {
    env,
  });
  expect(stderr).toBe('');
  return stdout.split('\n').filter(Boolean).sort();
}

test('subcommands and their flags', async () => {
  expect(await complete('pcp-pipe r')).toEqual(['remove', 'replay', 'run']);
  expect(await complete('pcp-pipe list --')).toEqual(['--help', '--host', '--json']);
});

test("the agent's command names, as plain text", async () => {
  expect(await complete('pcp-pipe run disk')).toEqual(['disk_free', 'disk_io']);
  expect(await complete('pcp-pipe run odd')).toEqual(['odd\\$\\(id\\)']);
  expect(await complete('pcp-pipe can roo')).toContain('root');
  expect(await complete('pcp-pipe can root up')).toEqual(['uptime']);
  expect(await complete('pcp-pipe try -c disk')).toEqual([]);
});

test('names come from the pmcd after -h, and none when pmcd is down', async () => {
  const absent = join(pmcd.folder, 'absent');
  expect(await complete(`pcp-pipe run -h ${pmcd.host} up`, absent)).toEqual(['uptime']);
  expect(await complete('pcp-pipe run up', absent)).toEqual([]);
});
