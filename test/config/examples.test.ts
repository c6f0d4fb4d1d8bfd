import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadConfiguration } from '../../src/config/check.js';
import { parseFile } from '../../src/config/parse-file.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { hostForTest } from '../support/pipe-client.js';
import { CLI, hasProgram, isRoot, pcpPipe, run, start } from '../support/programs.js';
import { classic, folderWith } from './support.js';

const read = (path) => readFileSync(join(PACKAGE_ROOT, path), 'utf8');
const EXAMPLES = readdirSync(join(PACKAGE_ROOT, 'examples'), { recursive: true }).filter((name) =>
  /\.(yaml|conf)$/.test(name),
);

test('every example is free of problems, and they can all be used together', async () => {
  const folder = folderWith(Object.fromEntries(EXAMPLES.map((name) => [name, read(`examples/${name}`)])));
  const { problems, commands } = await loadConfiguration(folder);
  expect(problems).toEqual([]);
  expect(new Set([...commands.values()].map(({ at }) => at.file)).size).toBe(EXAMPLES.length);
});

test.each(['examples', 'examples/on-request'])('cp %s/* copies nothing but configuration', (folder) => {
  const files = readdirSync(join(PACKAGE_ROOT, folder), { withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(files.map(({ name }) => name).filter((name) => !/\.(yaml|conf)$/.test(name))).toEqual([]);
});

test('no example overwrites another when all are copied to one folder', () => {
  expect(new Set(EXAMPLES.map((name) => name.split('/').at(-1))).size).toBe(EXAMPLES.length);
});

test('the shipped pipe.conf defines nothing, and its examples work once uncommented', () => {
  expect(classic(read('pipe.conf'))).toEqual({ commands: [], rules: [], problems: [] });
  const { commands, rules, problems } = classic(read('pipe.conf').replace(/^#(?=\S)/gm, ''));
  expect([commands.length, rules.length, problems]).toEqual([3, 3, []]);
});

test.each(['configuration', 'yaml', 'access'])(
  'the files shown in docs/%s.md are free of problems',
  async (page) => {
    const blocks = [...read(`docs/${page}.md`).matchAll(/^```(yaml|conf)\n(.*?)^```/gms)];
    expect(blocks.length).toBeGreaterThan(0);
    for (const [, kind, text] of blocks)
      expect((await parseFile({ path: `page.${kind}`, text })).problems).toEqual([]);
  },
);

describe.skipIf(!isRoot)('through a real pmcd', () => {
  const hostWith = (example) =>
    hostForTest({ files: { 'a.yaml': read(`examples/on-request/${example}.yaml`) } });

  test.for([
    ['vmstat', 'memory 1', /swpd +free/, 'memory'],
    ['iostat', 'disk_io ALL 1', /^Device +r\/s/m, 'disk-io'],
    ['ss', 'connections 443 time-wait', /Local Address:Port/],
    ['journalctl', 'journal no-such-unit since=yesterday', /No entries/],
  ])('%s runs as %s', async ([program, words, output, example = program], { skip }) => {
    skip(!hasProgram(program));
    const result = await pcpPipe(['run', '-h', (await hostWith(example)).host, ...words.split(' ')]);
    expect(result).toMatchObject({ status: 0, stdout: expect.stringMatching(output) });
  });

  test('no example runs as root', async () => {
    const { commands } = await loadConfiguration(join(PACKAGE_ROOT, 'examples/on-request'));
    expect([...commands.values()].filter(({ user }) => user === 'root')).toEqual([]);
  });

  async function listen() {
    const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    return server.address().port;
  }

  test("ss names the process behind root's socket", async ({ skip }) => {
    skip(!hasProgram('ss'));
    const port = await listen();
    const { stdout } = await pcpPipe(['run', '-h', (await hostWith('ss')).host, 'listening']);
    expect(stdout).toMatch(new RegExp(`^Netid +State[^]*:${port} .*pid=${process.pid},`));
  });

  test('tcpdump captures', async ({ skip }) => {
    skip(!hasProgram('tcpdump'));
    const port = await listen();
    const caller = setInterval(() => connect(port, '127.0.0.1').resume(), 100);
    onTestFinished(() => clearInterval(caller));
    const result = await pcpPipe([
      'run',
      '-h',
      (await hostWith('tcpdump')).host,
      'capture',
      'lo',
      String(port),
      '2',
    ]);
    expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining('2 packets captured') });
  });

  test('tail shows the end of a log', async ({ skip }) => {
    const log = ['dpkg.log', 'dnf.log'].find((name) => existsSync(`/var/log/${name}`));
    skip(!log);
    const { stdout } = await pcpPipe(['run', '-h', (await hostWith('tail')).host, 'log', log, '2']);
    expect(stdout.split('\n')).toHaveLength(3);
    expect(readFileSync(`/var/log/${log}`, 'utf8')).toContain(stdout);
  });

  test('perf stat reports', async ({ skip }) => {
    skip(
      !hasProgram('perf') || (await run(['perf', 'stat', '-a', 'true'])).status !== 0,
      'perf cannot count here',
    );
    const { stdout } = await pcpPipe(['run', '-h', (await hostWith('perf-stat')).host, 'cpu_counters', '1']);
    expect(stdout).toContain('Performance counter stats');
  });

  test("strace traces a process of the service's user", async ({ skip }) => {
    const yama = '/proc/sys/kernel/yama/ptrace_scope';
    skip(
      !hasProgram('strace') || (existsSync(yama) && readFileSync(yama, 'utf8').trim() !== '0'),
      'strace cannot attach here',
    );
    skip((await run(['id', 'www-data'])).status !== 0, 'there is no www-data');
    const drop = ['--reuid=www-data', '--regid=www-data', '--clear-groups'];
    const service = spawn('setpriv', [...drop, 'sh', '-c', 'while sleep 0.1; do : </dev/null; done'], {
      stdio: 'ignore',
    });
    onTestFinished(() => void service.kill('SIGKILL'));
    await expect.poll(() => statSync(`/proc/${service.pid}/stat`).uid).not.toBe(0);

    const tracer = start([
      process.execPath,
      CLI,
      'run',
      '-h',
      (await hostWith('strace')).host,
      'web_syscalls',
      String(service.pid),
    ]);
    await expect.poll(tracer.output).toContain('"/dev/null", O_RDONLY');
    tracer.child.kill('SIGINT');
    await tracer.done;
  });
});
