import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { formatFrame } from '../../src/cli/watching/frame.js';
import { formatUnits, parseUnits } from '../../src/model/units.js';
import { CLI, hasProgram, pcpPipe, run, start, tempFolder } from '../support/programs.js';
import { hostWith } from './running/host.js';

let host, log;
const argv = (...args) => [process.execPath, CLI, 'watch', '-h', host.host, '--interval', '100ms', ...args];
const once = (...args) => pcpPipe(['watch', '-h', host.host, '--samples', '1', ...args]);

beforeAll(async () => {
  const folder = makeHostFolder();
  log = join(folder, 'web.log');
  const pages = Array.from({ length: 40 }, (_, page) => `/${page}/${'long'.repeat(20)} 10\n`);
  writeFileSync(log, `${pages.join('')}/home 1000\n/home 1000\n`);
  const metrics = {
    requests: { type: 'count', by: ['page'] },
    size: { type: 'histogram', value: 'size', unit: 'byte', buckets: [100] },
  };
  const web = { follow: log, from: 'start', match: '^(?<page>\\S+) (?<size>\\d+)', metrics };
  host = await hostWith({ web, bare: { follow: log } }, { folder });
  await vi.waitFor(async () => expect((await once('web')).stdout).toMatch(/size\.count +42/), {
    timeout: 20_000,
  });
});
afterAll(() => host.stop());

test('piped, it prints every series plainly, and buckets only for a metric that is named', async () => {
  const { stdout } = await once('web');
  expect(stdout).toMatch(/^requests +2 +count +\/home$/m);
  expect(stdout).toMatch(/^size\.sum +2,400 +byte$/m);
  expect(stdout.match(/long$/gm)).toHaveLength(40);
  expect(stdout).not.toContain('\x1b');
  expect(stdout).not.toContain('bucket');
  const named = (await once('web', 'size')).stdout;
  expect(named).toMatch(/ 40 +count +100$/m);
  expect(named).not.toContain('requests');
  expect((await once('web', 'sise')).stderr).toContain('did you mean "size"?');
  expect((await once('bare')).stdout).toContain('It has no metrics');
});

test('a series that moves comes first with its rate, and the reader may leave', async () => {
  const watching = start(argv('web'));
  onTestFinished(() => void watching.child.kill('SIGKILL'));
  await expect.poll(watching.output).toContain('requests');
  appendFileSync(log, '/new 1\n');
  await expect.poll(watching.output).toMatch(/^requests +0?\.?0*[1-9][\d.]* +1 +count +\/new$/m);
  watching.child.stdout.destroy();
  expect(await watching.done).toMatchObject({ status: 0, stderr: '' });
});

test.skipIf(!hasProgram('tmux'))('it fits a terminal, and every metric keeps a row', async () => {
  const socket = join(tempFolder(), 'tmux');
  const tmux = (...args) => run(['tmux', '-f', '/dev/null', '-S', socket, ...args]);
  await tmux('new-session', '-d', '-x', '80', '-y', '24', ...argv('web'));
  try {
    const screen = async () => (await tmux('capture-pane', '-p')).stdout;
    await expect
      .poll(screen)
      .toMatch(
        /^\S+ +web: ok, 0 lines a second\n\nMetric.*\n(.*\n)+size\.count.*\nsize\.sum.*\nand \d+ more/,
      );
  } finally {
    await tmux('kill-session');
  }
});

test('a rate is the change for each second, and a counter that was reset has none', () => {
  const sample = (seconds, lines, values) => ({
    seconds,
    status: { name: 'web', state: 'ok', lines },
    metrics: [{ name: 'n', isCounter: true, units: 'count', values: new Map(Object.entries(values)) }],
  });
  const before = sample(10, 0, { big: 2n ** 60n, reset: 9n, busy: 0n });
  const now = sample(12, 7, { big: 2n ** 60n + 1n, reset: 1n, busy: 6n });
  const [title, , , ...rows] = formatFrame(now, before, Infinity);
  expect(title).toContain('3.5 lines a second');
  expect(rows.map((row) => row.trim().split(/ +/))).toEqual([
    ['n', '3', '6', 'count', 'busy'],
    ['0.5', '1,152,921,504,606,846,977', 'count', 'big'],
    ['1', 'count', 'reset'],
  ]);
});

test.each(['none', 'count', 'Tbyte', 'hour', 'byte/sec', 'msec/count'])(
  'the unit %s keeps its name',
  (name) => {
    expect(formatUnits(parseUnits(name))).toBe(name);
  },
);
