import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { backOffMs, scheduleFor } from '../../src/sources/schedule.js';
import { tempFolder } from '../support/programs.js';
import { runSource } from './running-source.js';

const often = { start: { every: '50ms' }, timeout: '1m' };
const lines = { lines: { type: 'count' } };
const sizes = {
  format: 'columns',
  columns: ['mount', 'used'],
  metrics: { used: { type: 'gauge', value: 'used', by: ['mount'] } },
};
const isRunning = (pid) =>
  existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));

function replace(path, text, mode) {
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
}

describe('on a schedule', () => {
  test('a slow run never overlaps the next', async () => {
    const job = runSource({ ...often, run: 'mkdir busy && sleep 0.2 && rmdir busy', cwd: tempFolder() });
    await job.ended(3);
    expect(job.endings.slice(0, 3).map(({ status }) => status)).toEqual([0, 0, 0]);
  });

  test('a hung run is killed at its next turn with its children, and its gauges go', async () => {
    const run = 'echo / 5; test -e ran || exec touch ran; sleep 600 & echo $! >&2; wait';
    const job = runSource({ ...sizes, run, start: { every: '1s' }, cwd: tempFolder() });
    await expect.poll(() => job.stderr).toMatch(/^\d+\n/);
    await job.ended(job.starts.length);
    expect(job.endings.find(({ state }) => state === 'exited').values).toEqual({ 'used /': 5 });
    expect(job.endings.at(-1)).toMatchObject({ state: 'timeout', message: 'the time limit of 1s passed' });
    expect(job.endings.at(-1).values).toEqual({});
    await expect.poll(() => isRunning(parseInt(job.stderr))).toBe(false);
  });

  test('output before a non-zero exit counts, an unterminated line too, but not stderr', async () => {
    const job = runSource({ ...often, ...sizes, run: 'echo /err 1 >&2; printf "/ 5\\n/a 6"; exit 3' });
    await job.ended();
    expect(job.endings[0].status).toBe(3);
    expect(job.endings[0].values).toEqual({ 'used /': 5, 'used /a': 6 });
  });

  test('a row that vanishes loses its instance', async () => {
    const table = join(tempFolder(), 'df');
    replace(table, '/ 5\n/mnt 6\n');
    const job = runSource({ ...often, ...sizes, run: ['cat', table] });
    await expect.poll(job.values).toEqual({ 'used /': 5, 'used /mnt': 6 });
    replace(table, '/ 7\n');
    await expect.poll(job.values).toEqual({ 'used /': 7 });
  });

  test('a missing program backs off, and recovers once it exists', async () => {
    const program = join(tempFolder(), 'later');
    const job = runSource({ ...often, run: [program], metrics: lines });
    await job.started(3);
    expect(job.endings[0]).toMatchObject({ state: 'failed', status: 127 });
    expect(job.starts[2].at - job.starts[1].at).toBeGreaterThanOrEqual(1000);
    replace(program, '#!/bin/sh\necho here\n', 0o755);
    await expect.poll(() => job.values().lines).toBeGreaterThan(2);
  });

  test('an unknown user is a failure to start', async () => {
    const job = runSource({ ...often, run: ['true'], user: 'no-such-user' });
    await job.ended();
    expect(job.endings[0]).toMatchObject({
      state: 'failed',
      message: expect.stringContaining('no-such-user'),
    });
  });

  test('cron runs at each of its turns', async () => {
    const job = runSource({ run: ['date', '+%s'], start: { cron: '* * * * * *' }, timeout: '1m' });
    await job.ended(2);
    const [first, second] = job.stdout.split('\n').map(Number);
    expect(second).toBeGreaterThan(first);
  });

  test('turns keep their phase, and a cron run may last until the next', async () => {
    const every = await scheduleFor({ kind: 'every', ms: 1000 });
    expect(every.turnAfter(every.firstTurn + 2500)).toBeCloseTo(every.firstTurn + 3000);
    const cron = await scheduleFor({ kind: 'cron', pattern: '0,10 * * * *' });
    const at = (minute) => new Date(2026, 0, 15, 12, minute).getTime();
    expect([cron.turnAfter(at(0)), cron.turnAfter(at(11))]).toEqual([at(10), at(60)]);
    expect(cron.timeLimit(at(10))).toBe(50 * 60_000);
  });
});

describe('start: always', () => {
  test('is started again, and its totals go on', async () => {
    const job = runSource({ run: ['echo', 'up'], start: 'always', metrics: lines });
    await job.ended(2);
    expect(job.endings[1].values).toEqual({ lines: 2 });
    expect(job.starts[1].at - job.starts[0].at).toBeGreaterThanOrEqual(500);
  });

  test('the back-off doubles to a ceiling, and starts over after a long run', () => {
    const after = (ranMs, previous) =>
      backOffMs({ kind: 'always' }, { state: 'exited', status: 1 }, ranMs, previous);
    expect([0, 500, 16_000, 30_000].map((previous) => after(5, previous))).toEqual([
      500, 1000, 30_000, 30_000,
    ]);
    expect(after(30_000, 30_000)).toBe(500);
  });

  test('the line that a kill cut short is shown but not counted', async () => {
    const job = runSource({ run: 'printf "a\\n12"; kill -9 $$', start: 'always', metrics: lines });
    await job.ended();
    expect(job.stdout).toMatch(/^a\n12/);
    expect(job.endings[0].values).toEqual({ lines: 1 });
  });

  test('stopping ends the process', async () => {
    const job = runSource({ run: ['sleep', 600], start: 'always' });
    await job.started();
    await job.stop();
    expect(job.endings).toMatchObject([{ state: 'stopped', message: 'the test is over' }]);
    expect(isRunning(job.starts[0].pid)).toBe(false);
  });
});

describe('an update', () => {
  test('that adds a metric under a flood keeps the process, and loses no line', async () => {
    const cwd = tempFolder();
    const run = 'until test -e enough; do seq 20000; done; echo done; exec sleep 600';
    const job = runSource({ run, cwd, start: 'always', metrics: lines });
    for (const name of ['second', 'third']) {
      job.update({ metrics: { ...lines, [name]: { type: 'count' } } });
      await expect.poll(() => job.values()[name]).toBeGreaterThan(0);
    }
    writeFileSync(join(cwd, 'enough'), '');
    await expect.poll(() => job.stdout.endsWith('done\n')).toBe(true);
    await expect.poll(() => job.values().lines).toBe(job.stdout.split('\n').length - 1);
    expect(job.starts).toHaveLength(1);
  });

  test("keeps a running process's gauges", async () => {
    const job = runSource({ ...sizes, run: 'echo / 5; exec sleep 600', start: 'always' });
    await expect.poll(job.values).toEqual({ 'used /': 5 });
    job.update({ metrics: { ...sizes.metrics, ...lines } });
    await expect.poll(job.values).toEqual({ 'used /': 5, lines: 0 });
  });

  test('that changes the command replaces the process, after the old one, and keeps the totals', async () => {
    const job = runSource({ run: 'echo old; exec sleep 600', start: 'always', metrics: lines });
    await expect.poll(job.values).toEqual({ lines: 1 });
    job.update({ run: `kill -0 ${job.starts[0].pid} 2>/dev/null || echo new; exec sleep 600` });
    await expect.poll(job.values).toEqual({ lines: 2 });
    expect(job.stdout).toBe('old\nnew\n');
  });

  test("in the middle of a scheduled run leaves that run's gauges whole", async () => {
    const cwd = tempFolder();
    const run = 'echo /a 1; until test -e go; do sleep 0.02; done; echo /b 2';
    const job = runSource({ ...sizes, run, cwd, start: { every: '1h' } });
    await expect.poll(() => job.stdout).toBe('/a 1\n');
    job.update({ metrics: { ...sizes.metrics, ...lines } });
    writeFileSync(join(cwd, 'go'), '');
    await job.ended();
    expect(job.values()).toEqual({ 'used /a': 1, 'used /b': 2, lines: 0 });
  });
});
