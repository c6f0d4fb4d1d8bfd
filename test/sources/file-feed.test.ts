import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_LINE_BYTES } from '../../src/lines/splitter.js';
import { SeriesStore } from '../../src/series/store.js';
import { statePath } from '../../src/sources/state-format.js';
import { tempFolder } from '../support/programs.js';
import { runSource } from './running-source.js';

const metrics = { lines: { type: 'count' } };

function setUp(text) {
  const folder = tempFolder();
  const log = join(folder, 'app.log');
  fs.writeFileSync(log, text);
  return { log, state: join(folder, 'state'), stateFile: statePath(join(folder, 'state'), 'test') };
}

const savedIn = (path) => JSON.parse(fs.readFileSync(path, 'utf8'));

test('a BOM and CRLF spoil no match', async () => {
  const { log } = setUp('\ufeffGET 1\r\nGET 2\r\n');
  const job = runSource({ follow: log, from: 'start', match: '^GET \\d$', metrics });
  await expect.poll(job.values).toEqual({ lines: 2 });
});

test('each file has its own header, which holds across a restart', async () => {
  const { log, state } = setUp('NAME SIZE\na 1\n');
  fs.writeFileSync(`${log}s`, 'SIZE NAME\n10 b\n');
  const sum = { size: { type: 'sum', value: 'SIZE' } };
  const keys = { follow: `${log}*`, from: 'start', format: 'columns', header: 'NAME', metrics: sum };
  const first = runSource(keys, state);
  await expect.poll(first.values).toEqual({ size: 11 });
  await first.stop();
  fs.appendFileSync(log, 'c 100\n');
  fs.appendFileSync(`${log}s`, '1000 d\n');
  await expect.poll(runSource(keys, state).values).toEqual({ size: 1111 });
});

test('stopping in the middle of a backlog, again and again, neither loses nor repeats a line', async () => {
  const { log, state } = setUp('x\n'.repeat(300_000));
  const keys = { follow: log, from: 'start', metrics };
  for (let round = 0; round < 4; round++) {
    const job = runSource(keys, state);
    while (!job.stdout) await new Promise(setImmediate);
    await job.stop();
    expect(job.values().lines).toBeLessThan(300_000);
  }
  fs.appendFileSync(log, 'last\n');
  const job = runSource(keys, state);
  await expect.poll(() => job.stdout.endsWith('last\n')).toBe(true);
  await expect.poll(job.values).toEqual({ lines: 300_001 });
});

test('a restart inside an over-long line does not make a line of its end', async () => {
  const { log, state } = setUp('x'.repeat(MAX_LINE_BYTES + 10));
  const keys = { follow: log, from: 'start', metrics };
  const first = runSource(keys, state);
  await expect.poll(() => first.stdout.length).toBe(MAX_LINE_BYTES);
  await first.stop();
  fs.appendFileSync(log, 'end\nshort\n');
  const job = runSource(keys, state);
  await expect.poll(() => job.source.counts).toEqual({ lines: 2, skipped: 1, unmatched: 0 });
  expect(job.values()).toEqual({ lines: 1 });
});

test('a new pattern keeps the totals and the place in a file that it still matches', async () => {
  const { log } = setUp('a\n');
  const job = runSource({ follow: log, from: 'start', metrics });
  await expect.poll(job.values).toEqual({ lines: 1 });
  job.update({ follow: `${log}*` });
  fs.appendFileSync(log, 'b\n');
  await expect.poll(() => job.stdout).toBe('a\nb\n');
  expect(job.values()).toEqual({ lines: 2 });
});

test('an unknown user is reported, and nothing is read', async () => {
  const { log } = setUp('a\n');
  const job = runSource({ follow: log, from: 'start', user: 'no-such-user' });
  await expect.poll(() => job.warnings).toEqual([`cannot follow ${log}: there is no user "no-such-user"`]);
  expect(job.stdout).toBe('');
});

describe('the state file', () => {
  test('is written on opening, has changes appended beside it, and is complete after a stop', async () => {
    const { log, state, stateFile } = setUp('old\n');
    const job = runSource({ follow: log, metrics }, state);
    await job.started();
    expect(savedIn(stateFile).follow.positions).toMatchObject([{ offset: 4 }]);
    fs.appendFileSync(log, 'new\n');
    await expect.poll(job.values).toEqual({ lines: 1 });
    expect(fs.readFileSync(`${stateFile}.appended`, 'utf8')).toContain('"offset":8');
    await job.stop();
    expect(savedIn(stateFile)).toMatchObject({
      totals: { counts: { lines: 1 } },
      follow: { positions: [{ offset: 8 }] },
    });
    expect(fs.readdirSync(dirname(stateFile))).toEqual(['test.json']);
  });

  test('of version 1 keeps loading', async () => {
    const { log, state, stateFile } = setUp('GET\nGET\nPUT\nGET\n');
    const fixture = fs.readFileSync(join(import.meta.dirname, 'fixtures/source-v1.json'), 'utf8');
    fs.mkdirSync(dirname(stateFile), { recursive: true, mode: 0o700 });
    const here = fixture.replaceAll('/var/log/app.log', log).replace('1234567', fs.statSync(log).ino);
    fs.writeFileSync(stateFile, here, { mode: 0o600 });
    const requests = { type: 'count', by: ['method'] };
    const job = runSource({ follow: log, match: '(?<method>\\w+)', metrics: { requests } }, state);
    await expect.poll(job.values).toEqual({ 'requests GET': 3, 'requests PUT': 1 });
    expect([job.stdout, job.warnings]).toEqual(['GET\n', []]);
  });

  test.each([
    ['cut short', (text) => text.slice(0, 40)],
    ['a bad position', (text) => text.replace('"offset":2', '"offset":-2')],
    ['a bad total', (text) => text.replace('"value":"1"', '"value":"many"')],
    ['a later version', (text) => text.replace('"version":1', '"version":2')],
  ])('is set aside whole if damaged: %s', async (_what, damage) => {
    const { log, state, stateFile } = setUp('a\n');
    const keys = { follow: log, from: 'start', metrics };
    const first = runSource(keys, state);
    await expect.poll(first.values).toEqual({ lines: 1 });
    await first.stop();
    fs.writeFileSync(stateFile, damage(fs.readFileSync(stateFile, 'utf8')));
    const job = runSource(keys, state);
    await expect.poll(() => job.stdout).toBe('a\n');
    expect(job.values()).toEqual({ lines: 1 });
    expect(job.warnings).toEqual([expect.stringContaining('set aside')]);
  });
});

test('the worker itself sends the values past max_series to overflow, and totals stay exact', async () => {
  const names = (first, end) => Array.from({ length: end - first }, (_, at) => `v${first + at}\n`).join('');
  const { log } = setUp(names(0, 100));
  const seen = { type: 'count', by: ['name'], max_series: 2 };
  const job = runSource({ follow: log, from: 'start', match: '(?<name>.+)', metrics: { seen } });
  await expect.poll(job.values).toEqual({ 'seen v0': 1, 'seen v1': 1, 'seen overflow': 98 });
  const apply = vi.spyOn(SeriesStore.prototype, 'apply');
  onTestFinished(() => apply.mockRestore());
  // The worker may meet these before it hears which series there are.
  fs.appendFileSync(log, names(1, 3));
  await expect.poll(job.values).toEqual({ 'seen v0': 1, 'seen v1': 2, 'seen overflow': 99 });
  apply.mockClear();
  fs.appendFileSync(log, names(0, 5000));
  await expect.poll(job.values).toEqual({ 'seen v0': 2, 'seen v1': 3, 'seen overflow': 5097 });
  const keys = apply.mock.calls.flatMap(([{ changes }]) => changes.map(({ key }) => key));
  expect(new Set(keys)).toEqual(new Set(['v0', 'v1', null]));
});
