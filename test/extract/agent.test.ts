import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alwaysOnHost } from '../agent/always-on/always-on-host.js';
import { clientOf } from '../support/pipe-client.js';
import { SHARED_DATA, hasProgram, hasSharedData } from '../support/programs.js';
import { SAMPLES, STALLS, exampleCommand } from './samples.js';

const decoded = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [decodeURIComponent(name), value]));

test.skipIf(!hasSharedData).each([
  ['followed', (path) => ({ follow: path, from: 'start' })],
  ['printed on a schedule', (path) => ({ run: ['cat', path], start: { every: '1h' } })],
])('the real samples give their known values when %s', async (_, sourceOf) => {
  const samples = Object.entries(SAMPLES);
  const host = await alwaysOnHost(() =>
    Object.fromEntries(
      samples.map(([name, { file, rules }]) => [name, { ...sourceOf(join(SHARED_DATA, file)), ...rules }]),
    ),
  );
  const expected = samples.flatMap(([name, { values }]) =>
    Object.entries(values).map(([metric, value]) => [`${name}.${metric}`, value]),
  );
  await expect.poll(async () => decoded(await host.values())).toEqual(Object.fromEntries(expected));
});

test.each([
  ['vmstat', 'system.free'],
  ['df', 'filesystems.used'],
  ...(hasProgram('iostat') ? [['iostat', 'disks.busy']] : []),
])('the %s example gives values from the real program', async (program, metric) => {
  const { run, ...command } = exampleCommand(`${program}.yaml`);
  const hurried = run.map((word) => (word === 5 ? 1 : word));
  const host = await alwaysOnHost(() => ({ [metric.split('.')[0]]: { ...command, run: hurried } }));
  await expect.poll(() => host.pminfo('-f', `pipe.metrics.${metric}`)).toMatch(/value \d/);
});

test('quantiles, distinct counts and aggregates reach pmcd', async () => {
  const host = await alwaysOnHost((log) => ({
    web: {
      follow: log,
      template: '$user took $seconds',
      metrics: {
        took: { type: 'quantile', value: 'seconds', quantiles: [0, 1], window: '1h' },
        users: { type: 'distinct', value: 'user', window: '1h' },
      },
    },
    rows: {
      run: ['seq', '4'],
      start: { every: '1h' },
      template: '$n',
      metrics: { sum: { type: 'gauge', value: 'n', aggregate: 'sum' } },
    },
  }));
  host.append('amy took 1\nbob took 2\namy took 3\n');
  await expect
    .poll(host.values)
    .toEqual({ 'web.took 0': 1, 'web.took 1': 3, 'web.users': 2, 'rows.sum': 10 });
  expect(await host.pminfo('-fl', 'pipe.metrics.web.took')).toContain('"quantile":"1"');
});

test('regexes that never end hold up neither pmcd nor other commands', async () => {
  const BAD_LINES = 400;
  const count = { metrics: { n: { type: 'count' } } };
  const host = await alwaysOnHost((log) => ({
    ...Object.fromEntries(
      STALLS.map(([match], at) => [`slow${at}`, { follow: `${log}-slow${at}`, match, ...count }]),
    ),
    quick: { follow: log, ...count },
  }));
  const client = await clientOf(host);
  const skipped = () =>
    Promise.all(STALLS.map(async (_, at) => Number(await client.value('command.skipped', `slow${at}`))));
  for (const [at, [, line]] of STALLS.entries())
    writeFileSync(`${host.logPath}-slow${at}`, `${line}\n`.repeat(BAD_LINES));
  await expect.poll(async () => Math.min(...(await skipped()))).toBeGreaterThan(0);

  host.append('a line\n');
  await expect.poll(host.values).toMatchObject({ 'quick.n': 1 });
  // The answers came while each regex still had lines to waste its time on.
  expect(Math.max(...(await skipped()))).toBeLessThan(BAD_LINES);
  expect(readFileSync(join(host.folder, 'pmcd.log'), 'utf8')).not.toMatch(/timeout/i);
});
