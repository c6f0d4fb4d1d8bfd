import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../src/client/index.js';
import { PCP_PIPE } from '../install/host.js';
import { hasProgram, pcpPipe, run, tempFolder } from '../support/programs.js';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { hostWith, runArgv, startRun } from './running/host.js';

const MIXED = String.raw`printf 'a\0b\\0\n'`;
const COMMANDS = {
  cat: { run: ['cat', '$file'], params: { file: { pattern: '.*' } } },
  mixed: `${MIXED}; ${MIXED} >&2`,
  ticker: { run: `while :; do ${MIXED}; sleep 0.1; done`, start: 'always' },
};

let host;
beforeAll(async () => {
  host = await hostWith(COMMANDS);
});
afterAll(() => host.stop());

const random = (length) => createHash('shake128', { outputLength: length }).update('seed').digest();

test('random bytes come whole through run, --record and replay, also from a merged archive', async () => {
  const [file, base, merged] = ['bytes', 'run', 'merged'].map((name) => join(tempFolder(), name));
  const tricky = Buffer.from('\\0\0\\\0\\\\0\0' + '0\n\0\n\\');
  const bytes = Buffer.concat([random(2 ** 21), tricky, Buffer.alloc(600_000), tricky, Buffer.of(0)]);
  writeFileSync(file, bytes);
  const expectExact = (result) => {
    expect(result).toMatchObject({ status: 0, stderr: '' });
    expect(result.bytes.equals(bytes)).toBe(true);
  };
  expectExact(await run(runArgv(host, 'cat', file)));
  expectExact(await run(runArgv(host, 'cat', file, '--record', base)));
  expectExact(await pcpPipe(['replay', base]));
  expect(await run(['pmlogcheck', base])).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect((await run(['pmlogextract', base, merged])).status).toBe(0);
  expectExact(await pcpPipe(['replay', merged]));
});

test('stderr, --json, --times and the library have the NULs too, while pmval shows what it always did', async () => {
  const base = join(tempFolder(), 'run');
  const line = 'a\0b\\0';
  expect(await run(runArgv(host, 'mixed', '--record', base))).toMatchObject({
    stdout: `${line}\n`,
    stderr: `${line}\n`,
  });
  expect(JSON.parse((await pcpPipe(['replay', base, '--json'])).stdout.split('\n')[0]).line).toBe(line);
  expect((await pcpPipe(['replay', base, '--times'])).stdout.split('Z ')[1]).toBe(`${line}\n`);
  const pmcd = await connect(host.host);
  const lines = [];
  for await (const each of await pmcd.run('mixed')) lines.push(each.line);
  pmcd.close();
  expect(lines).toEqual([line, line]);

  const parameters = async (...args) =>
    (await run(['pmval', ...args, 'pipe.firehose'])).stdout.match(/(?<=^ {4})pipe\..*/gm).sort();
  const shown = ['pipe.line "a\\0b\\0"', 'pipe.stderr "a\\0b\\0"'];
  expect(await parameters('-h', host.host, '-t', '0.05', '-i', 'mixed', '-x', '')).toEqual(shown);
  expect(await parameters('-a', base)).toEqual(expect.arrayContaining(shown));
});

test('so has an always-on source', async () => {
  const { output } = startRun(host, 'ticker');
  await expect.poll(output, { timeout: 20_000 }).toMatch(/^a\0b\\0\n/);
});

describe.skipIf(!canMakeHosts || !hasProgram('tcpdump'))('on a host with its own network', () => {
  test("a capture, and its replay, are tcpdump's own file", async () => {
    const machine = await throwawayHost();
    await machine.write(
      '$PCP_SYSCONF_DIR/pipe.conf.d/capture.yaml',
      `commands:
  capture:
    user: nobody
    capabilities: [net_raw]
    run: tcpdump -nU --immediate-mode -i lo -c 3 -w - udp port 9 | tee /var/tmp/own.pcap
    allow: everyone
`,
    );
    const packets = await machine.sh(`
      ${PCP_PIPE} install >/dev/null
      cd /var/tmp
      bash -c 'while :; do head -c 300 /dev/zero >/dev/udp/127.0.0.1/9; sleep 0.05; done' >/dev/null 2>&1 &
      pcp pipe run capture --record incident >run.pcap
      kill $!
      cmp own.pcap run.pcap
      pcp pipe replay incident | cmp own.pcap
      tcpdump -nr - <run.pcap`);
    expect(packets.match(/> 127\.0\.0\.1\.9: UDP, length 300/g)).toHaveLength(3);
    expect(await machine.attempt('pcp -a /var/tmp/incident pipe run capture')).toMatchObject({
      status: 125,
      stderr: expect.stringContaining('not an archive'),
    });
  });
});
