import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { IdFile } from '../../src/mmv/id-file.js';
import { counter, histogram, instanceDomain, openMmv } from '../../src/mmv/index.js';
import { withFileLock } from '../../src/mmv/lock.js';
import { PMCD_AGENT } from '../client/pmcd-agent.js';
import { startPmlogger } from '../support/consumers.js';
import { isRoot, run, tempFolder } from '../support/programs.js';
import { catchWarnings, closing, fixture, useMmvHost } from './host.js';

const host = useMmvHost(PMCD_AGENT);
const open = (metrics) => closing(openMmv('app', { cluster: 7, metrics }));

test("across a restart and a removal, pmlogger's archive has each value under its own name", async () => {
  function deploy(amounts) {
    const app = open({
      named: counter({ item: 1, instances: instanceDomain({ serial: 1, names: [], max: 3 }) }),
      labelled: counter({ item: 2, by: ['key'], max: 3 }),
    });
    const add = (key, amount) => {
      app.metrics.named.addInstance(key).add(amount);
      app.metrics.labelled.labels({ key }).add(amount);
    };
    for (const entry of Object.entries(amounts)) add(...entry);
    return { ...app, add };
  }
  const archive = join(tempFolder(), 'app');
  const recorded = async (metric) => {
    const { stdout } = await run(['pmdumplog', archive, `mmv.app.${metric}`]);
    const found = [...stdout.matchAll(/inst \[\d+ or (.*?)\] value ([1-9]\d*)/g)];
    return [...new Set(found.map(([, name, value]) => `${name.replaceAll('"', '')}=${value}`))]
      .sort()
      .join(' ');
  };

  const first = deploy({ A: 100, B: 1, C: 5 });
  const pmlogger = startPmlogger(host.pmcd, 'log mandatory on default { mmv.app }\n', archive);
  await expect.poll(() => recorded('labelled')).toBe('A=100 B=1 C=5');
  first.close();
  const second = deploy({ B: 2, A: 200, D: 9 });
  await expect.poll(() => recorded('labelled')).toBe('A=100 A=200 B=1 B=2 C=5 D=9');
  second.metrics.named.removeInstance('B');
  second.metrics.labelled.remove({ key: 'B' });
  second.add('E', 7);
  const all = 'A=100 A=200 B=1 B=2 C=5 D=9 E=7';
  await expect.poll(() => Promise.all(['named', 'labelled'].map(recorded))).toEqual([all, all]);
  await pmlogger.stop();
  expect(await run(['pmlogcheck', archive])).toMatchObject({ status: 0, stderr: '' });
});

test('a deploy that declares more names, or other buckets, passes no id on', async () => {
  async function deploy(names, buckets) {
    const instances = instanceDomain({ serial: 1, names, max: 9 });
    const { wait } = open({
      wait: histogram({ item: 1, instances, buckets }),
    }).metrics;
    wait.addInstance('A');
    return { counts: await host.ids('mmv.app.wait.count'), buckets: await host.ids('mmv.app.wait.bucket') };
  }
  const before = await deploy(['other'], [2]);
  const after = await deploy(['other', 'web'], [1]);
  expect(after.counts).toEqual({ other: 0, web: 1, A: before.counts.A });
  expect(after.buckets['A::inf']).toBe(before.buckets['A::inf']);
  expect(Object.values(before.buckets)).not.toContain(after.buckets['A::1']);
});

describe('the file of ids', () => {
  function place() {
    const folder = tempFolder();
    return { folder, path: join(folder, '.app.ids'), start: () => closing(new IdFile(join(folder, 'app'))) };
  }

  test('of version 1 loads', () => {
    const { path, start } = place();
    fs.copyFileSync(fixture('version-1.ids'), path);
    const ids = start();
    expect(ids.instanceIds(['GET::/cart', 'new', 'acme'])).toEqual([70000, 80002, 80001]);
    expect([ids.item('jobs_total counter'), ids.item('new instant')]).toEqual([4, 5]);
  });

  test('is shared by an old and a new process', () => {
    const { start } = place();
    const [old, fresh] = [start(), start()];
    const [[a], [b], [c]] = [old.instanceIds(['a']), fresh.instanceIds(['b']), old.instanceIds(['c'])];
    expect([b, c]).toEqual([a + 1, a + 2]);
    expect(fresh.instanceIds(['c', 'a'])).toEqual([c, a]);
  });

  test('forgets the oldest names, and never gives their ids again', () => {
    const { folder, path, start } = place();
    const [busy, quiet] = [start(), start()];
    const item = busy.item('kept');
    const given = busy.instanceIds(Array.from({ length: 100_001 }, (_, n) => `n${n}`));
    const last = given.at(-1);
    expect(busy.instanceIds(['next'])).toEqual([last + 1]);
    expect(fs.readFileSync(path, 'utf8').split('\n').length).toBeLessThan(50_010);
    expect(quiet.instanceIds(['n0', 'n100000'])).toEqual([last + 2, last]);
    expect([quiet.item('kept'), fs.readdirSync(folder)]).toEqual([item, ['.app.ids']]);
  });

  test('is written again if it is deleted while in use', () => {
    const { path, start } = place();
    const ids = start();
    const [a] = ids.instanceIds(['a']);
    fs.rmSync(path);
    ids.instanceIds(['b']);
    expect(start().instanceIds(['a', 'b', 'c'])).toEqual([a, a + 1, a + 2]);
  });

  test.each([
    ['cut short', (text) => text.slice(0, -4)],
    ['with a spoilt line', (text) => text.replace('["instance","b"', '\0\0')],
  ])('%s keeps the rest, and goes on from elsewhere', (_how, spoil) => {
    const warnings = catchWarnings();
    const { path, start } = place();
    const [a, b] = start().instanceIds(['a', 'b']);
    fs.writeFileSync(path, spoil(fs.readFileSync(path, 'utf8')));
    const [kept, c] = start().instanceIds(['a', 'c']);
    expect([kept, c === b]).toEqual([a, false]);
    expect(start().instanceIds(['c'])).toEqual([c]);
    expect(warnings).toEqual([expect.stringContaining('.app.ids was damaged')]);
  });

  test.each([
    ['its version, 2, is too new', (path) => fs.writeFileSync(path, '{"version":2}\n')],
    ['ELOOP', (path) => (fs.writeFileSync(`${path}.target`, ''), fs.symlinkSync(`${path}.target`, path))],
  ])('is left alone, with a warning, if %s', (reason, prepare) => {
    const warnings = catchWarnings();
    const { path, start } = place();
    prepare(path);
    const before = fs.readFileSync(path, 'utf8');
    expect(new Set(start().instanceIds(['a', 'b'])).size).toBe(2);
    expect([fs.readFileSync(path, 'utf8'), warnings]).toEqual([before, [expect.stringContaining(reason)]]);
  });

  test('that stays locked does not hang the program', () => {
    const warnings = catchWarnings();
    const { path, start } = place();
    const ids = start();
    const fd = fs.openSync(path, 'r');
    onTestFinished(() => fs.closeSync(fd));
    withFileLock(fd, () => [ids.instanceIds(['a']), ids.instanceIds(['b'])]);
    expect(warnings).toEqual([expect.stringContaining('another process keeps it locked')]);
  });

  test.skipIf(!isRoot)('is taken over when the program runs as another user', () => {
    const { folder, start } = place();
    const [a] = start().instanceIds(['a']);
    fs.chmodSync(folder, 0o777);
    process.seteuid('nobody');
    try {
      expect(start().instanceIds(['a', 'b'])).toEqual([a, a + 1]);
    } finally {
      process.seteuid(0);
    }
    expect(start().instanceIds(['b'])).toEqual([a + 1]);
  });
});
