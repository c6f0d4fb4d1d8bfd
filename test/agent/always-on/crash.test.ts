import { appendFileSync, copyFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { clientOf } from '../../support/pipe-client.js';
import { processes } from '../../support/processes.js';
import { BYSTANDERS, COUNT, alwaysOnHost } from './always-on-host.js';

const METRICS = { lines: { type: 'count', by: ['parity'] }, sum: { type: 'sum', value: 'n' } };

/** Numbered lines, each cut in two writes, with a rotation of one kind or the other every so often. */
function keepWriting({ logPath, append }) {
  let [count, turns, generations] = [0, 0, 0];
  const rotate = () => {
    for (let n = generations++; n > 0; n--) renameSync(`${logPath}.${n}`, `${logPath}.${n + 1}`);
    if (generations % 3 === 0) {
      copyFileSync(logPath, `${logPath}.1`);
      truncateSync(logPath);
    } else {
      renameSync(logPath, `${logPath}.1`);
      writeFileSync(logPath, '');
    }
  };
  const timer = setInterval(() => {
    for (const last = count + 20; count < last;) {
      append(`parity=${++count % 2} n`);
      append(`=${count}\n`);
    }
    if (++turns % 30 === 0) rotate();
  }, 10);
  const stop = () => (clearInterval(timer), count);
  onTestFinished(stop);
  return stop;
}

// It starts the agent eleven times.
const timeout = 600_000;

test('ten SIGKILLs while a log grows and rotates leave the totals exact', { timeout }, async () => {
  const host = await alwaysOnHost((log) => ({
    plain: { follow: log, format: 'logfmt', metrics: METRICS },
    glob: { follow: `${log}*`, format: 'logfmt', metrics: METRICS },
  }));
  const stopWriting = keepWriting(host);
  for (let kills = 1; kills <= 10; kills++) {
    await expect.poll(() => host.startsOf('glob')).toHaveLength(kills);
    // Spread over the time between two commits, and between two rotations.
    await delay(kills * 35);
    process.kill(host.agentPid(), 'SIGKILL');
    await host.restart();
  }
  const count = stopWriting();
  const exact = (name) => ({
    [`${name}.lines 0`]: count / 2,
    [`${name}.lines 1`]: count / 2,
    [`${name}.sum`]: (count * (count + 1)) / 2,
  });
  await expect.poll(host.values).toEqual({ ...exact('plain'), ...exact('glob') });
  expect((await host.pminfo('-f', 'pipe.command.unmatched')).match(/(?<=value )\d+/g)).toEqual(['0', '0']);
  expect(host.log().filter(({ level }) => level === 'error')).toEqual([]);
});

test("no counter steps back after SIGKILL, not even of a command's output", async () => {
  const printer = {
    run: 'test -e ran && exec sleep 600; touch ran; while echo x; do sleep 0.002; done',
    start: 'always',
  };
  const host = await alwaysOnHost((log) => ({ printer: { ...printer, cwd: dirname(log), ...COUNT } }));
  const client = await clientOf(host);
  await expect.poll(() => client.value('metrics.printer.n')).toBeGreaterThan(100);
  // The kill follows a change at once, when it is least likely to have been saved.
  const before = await client.value('metrics.printer.n');
  let served;
  while ((served = await client.value('metrics.printer.n')) === before);
  await host.killAgent();
  await host.restart();
  await expect.poll(async () => (await host.values())['printer.n']).toBeGreaterThanOrEqual(served);
});

test('an agent that pmcd dropped is ended by the next, with its commands', async () => {
  const host = await alwaysOnHost((log) => ({
    ...BYSTANDERS(log),
    idler: { run: ['sleep', 600], start: 'always' },
  }));
  const [old, [worker], [{ pid: command }]] = [host.agentPid(), host.workers(), host.startsOf('idler')];
  const isAlive = (pid) => processes().some((one) => one.pid === pid && one.state !== 'Z');
  onTestFinished(() => void (isAlive(old) && process.kill(old, 'SIGKILL')));
  host.append('a\n');
  await expect.poll(host.values).toEqual({ 'calm.n': 1 });
  process.kill(old, 'SIGSTOP');
  await host.pminfo('-f', 'pipe.numclients');
  process.kill(host.pid, 'SIGHUP');
  await expect.poll(() => host.startsOf('idler')).toHaveLength(2);
  expect([old, worker, command].filter(isAlive)).toEqual([]);
  host.append('b\n');
  await expect.poll(host.values).toEqual({ 'calm.n': 2 });
});

test('open records, partial lines and remembered keys outlast SIGKILL of the worker and of the agent', async () => {
  const multiline = { start: '^begin', timeout: '1h' };
  const sum = { metrics: { s: { type: 'sum', value: 'n' } } };
  const host = await alwaysOnHost((log) => ({
    joined: { follow: `${log}j`, multiline, fields: { n: 'sum(numbers(line))' }, ...sum },
    parts: { follow: `${log}p`, unwrap: 'cri', match: '^(?<n>\\d+)$', ...sum },
    keyed: {
      follow: `${log}k`,
      format: 'logfmt',
      remember: { key: 'id', fields: ['n'] },
      if: '$end',
      ...sum,
    },
  }));
  const cri = (tag, text, stream = 'stdout') => `2026-01-01T00:00:00Z ${stream} ${tag} ${text}\n`;
  const write = (texts) =>
    Object.entries(texts).forEach(([end, text]) => appendFileSync(host.logPath + end, text));
  write({
    j: 'begin 1\nbegin 10\n',
    p: cri('P', '1') + cri('F', '5', 'stderr'),
    k: 'id=a n=7\nid=b n=1 end=1\n',
  });
  await expect.poll(host.values).toEqual({ 'joined.s': 1, 'parts.s': 5, 'keyed.s': 1 });
  process.kill(host.workers()[0], 'SIGKILL');
  write({
    j: ' 100\nbegin 1000\n',
    p: cri('P', '2') + cri('F', '5', 'stderr'),
    k: 'id=c n=30\nid=a end=1\n',
  });
  await expect.poll(host.values).toEqual({ 'joined.s': 111, 'parts.s': 10, 'keyed.s': 8 });
  await host.killAgent();
  write({ j: ' 10000\nbegin\n', p: cri('F', '0'), k: 'id=c end=1\n' });
  await host.restart();
  await expect.poll(host.values).toEqual({ 'joined.s': 11_111, 'parts.s': 130, 'keyed.s': 38 });
});
