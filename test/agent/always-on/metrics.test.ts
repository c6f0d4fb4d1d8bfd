import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alwaysOnHost } from './always-on-host.js';

const requests = { help: 'Requests served', type: 'count', by: ['method'] };
const sent = { type: 'sum', value: 'size', unit: 'byte' };
const web = (log, metrics = { requests, sent }) => ({
  web: { follow: log, match: '^(?<method>[A-Z]+) (?<size>\\S+)', metrics },
});
const ticker = { run: 'echo tick; exec sleep 600', start: 'always', metrics: { ticks: { type: 'count' } } };

test('metrics have values, help, units and labels', async () => {
  const sizes = { type: 'histogram', value: 'size', buckets: [10] };
  const host = await alwaysOnHost((log) => web(log, { requests, sent, sizes }));
  host.append('GET 10\nPUT 20\nGET -\nnoise\n');
  await expect.poll(host.values).toEqual({
    'web.requests GET': 2,
    'web.requests PUT': 1,
    'web.sent': 30,
    'web.sizes.bucket 10': 1,
    'web.sizes.bucket +Inf': 2,
    'web.sizes.sum': 30,
    'web.sizes.count': 2,
  });
  expect(await host.pminfo('-t', 'pipe.metrics.web.requests')).toContain('[Requests served]');
  expect(await host.pminfo('-d', 'pipe.metrics.web.sent')).toContain('Semantics: counter  Units: byte');
  expect(await host.pminfo('-fl', 'pipe.metrics.web.requests')).toMatch(/"PUT"\] labels .*"method":"PUT"/);
  const counts = ['lines', 'unmatched', 'skipped', 'running'].map((name) => `pipe.command.${name}`);
  expect((await host.pminfo('-f', ...counts)).match(/(?<=value )\d+/g)).toEqual(['4', '1', '2', '1']);
});

describe('a reload', () => {
  test('adds and removes a metric, and leaves other totals and processes alone', async () => {
    const host = await alwaysOnHost((log) => ({ ...web(log, { requests }), ticker }));
    host.append('GET 1\n');
    await expect.poll(host.values).toEqual({ 'web.requests GET': 1, 'ticker.ticks': 1 });

    host.configure({ ticker, ...web(host.logPath) });
    await expect.poll(host.values).toEqual({ 'web.requests GET': 1, 'web.sent': 0, 'ticker.ticks': 1 });
    host.append('GET 5\n');
    await expect.poll(host.values).toEqual({ 'web.requests GET': 2, 'web.sent': 5, 'ticker.ticks': 1 });

    host.configure({ ticker, ...web(host.logPath, { sent }) });
    await expect.poll(host.values).toEqual({ 'web.sent': 5, 'ticker.ticks': 1 });
    expect(await host.pminfo('pipe.metrics.web')).toBe('pipe.metrics.web.sent\n');
    expect([host.startsOf('web').length, host.startsOf('ticker').length]).toEqual([1, 1]);
  });

  test("keeps a scheduled command's gauges until its next run", async () => {
    const level = { type: 'gauge', value: 'n' };
    const job = (metrics) => ({
      job: { run: ['echo', 'n=7'], start: { every: '1h' }, format: 'logfmt', metrics },
    });
    const host = await alwaysOnHost(() => job({ level }));
    await expect.poll(host.values).toEqual({ 'job.level': 7 });
    host.configure(job({ level, runs: { type: 'count' } }));
    await expect.poll(host.values).toEqual({ 'job.level': 7, 'job.runs': 0 });
  });

  test('stops a removed command, whose totals return with it', async () => {
    const host = await alwaysOnHost((log) => ({ ...web(log), ticker }));
    await expect.poll(host.values).toMatchObject({ 'ticker.ticks': 1 });
    const [{ pid }] = host.startsOf('ticker');
    host.configure(web(host.logPath));
    await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
    expect(await host.values()).toEqual({ 'web.sent': 0 });
    host.configure({ ticker });
    await expect.poll(host.values).toEqual({ 'ticker.ticks': 2 });
  });
});

describe('a restart', () => {
  test('keeps totals, PMIDs and instance ids, and catches up with the log', async () => {
    const host = await alwaysOnHost((log) => ({ ticker, ...web(log) }));
    host.append('PUT 1\nGET 2\n');
    await expect.poll(host.values).toMatchObject({ 'web.sent': 3, 'ticker.ticks': 1 });
    const ids = async () =>
      (await host.pminfo('-mdf', 'pipe.metrics.web.requests')).replace(/ value .*/g, '');
    const before = await ids();

    await host.halt();
    host.append('GET 4\n');
    host.configure({ ...web(host.logPath, { sent, requests }), ticker });
    await host.restart();
    await expect.poll(host.values).toMatchObject({ 'web.requests GET': 2, 'web.sent': 7 });
    expect(await ids()).toBe(before);
  });

  test('sets damaged state files aside with a message, and the agent starts', async () => {
    const host = await alwaysOnHost(web);
    await host.halt();
    await expect.poll(() => !existsSync(`/proc/${host.agentPid()}/fd/0`)).toBe(true);
    for (const name of ['metrics.json', 'sources/web.json']) {
      const path = join(host.stateFolder, name);
      writeFileSync(path, readFileSync(path).subarray(0, 30));
    }
    await host.restart();
    await expect.poll(() => host.startsOf('web').length).toBe(2);
    host.append('GET 1\n');
    await expect.poll(host.values).toEqual({ 'web.requests GET': 1, 'web.sent': 1 });
    expect(host.log().filter(({ msg }) => msg.includes('set aside'))).toHaveLength(2);
    const files = readdirSync(host.stateFolder, { recursive: true });
    expect(files.filter((name) => name.includes('.damaged-'))).toHaveLength(2);
  });
});
