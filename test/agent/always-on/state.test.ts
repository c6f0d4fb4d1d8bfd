import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { COUNT, alwaysOnHost } from './always-on-host.js';

const RELEASED = join(import.meta.dirname, 'fixtures/state-v1');
const pmids = async (host) => (await host.pminfo('-m', 'pipe.metrics')).trim().split('\n').sort();
const stateOf = (host, name) => join(host.stateFolder, name);
const counts = (...names) => ({
  metrics: Object.fromEntries(names.map((name) => [name, { type: 'count' }])),
});

// The first release wrote this folder, and pminfo.txt is what it served.
test('a folder of the first release opens with the same totals, PMIDs and instance ids', async () => {
  const folder = makeHostFolder();
  const log = join(folder, 'web.log');
  fs.copyFileSync(join(RELEASED, 'web.log.txt'), log);
  const here = (name) =>
    fs
      .readFileSync(join(RELEASED, name), 'utf8')
      .replaceAll('/var/log/web.log', log)
      .replace('"1234567"', `"${fs.statSync(log).ino}"`);
  fs.mkdirSync(join(folder, 'var/pipe/sources'), { recursive: true, mode: 0o700 });
  for (const name of ['commands.json', 'metrics.json', 'sources/web.json', 'sources/job.json']) {
    fs.writeFileSync(join(folder, 'var/pipe', name), here(name), { mode: 0o600 });
  }
  const host = await alwaysOnHost(() => JSON.parse(here('config.json')), { folder });
  const served = () => host.pminfo('-mdf', 'pipe.metrics', 'pipe.command.unmatched', 'pipe.command.skipped');
  const blocks = (text) =>
    text
      .trim()
      .split('\n\n')
      .map((block) => block.split('\n').sort())
      .sort();
  await expect.poll(async () => blocks(await served())).toEqual(blocks(here('pminfo.txt')));

  const before = await host.values();
  fs.appendFileSync(log, 'method=GET size=1 took=0.2 total=9\n');
  await expect
    .poll(async () => (await host.values())['web.requests GET'])
    .toBe(before['web.requests GET'] + 1);
  expect(host.log().filter(({ level }) => level !== 'info' && process.geteuid() === 0)).toEqual([]);
});

describe('a state file that is not to be trusted', () => {
  test.each(['sources/app.json', 'metrics.json'])(
    '%s is left alone, and used once it is mended',
    async (name) => {
      const host = await alwaysOnHost((log) => ({ app: { follow: log, ...counts('a', 'b') } }));
      host.append('1\n2\n');
      await expect.poll(host.values).toEqual({ 'app.a': 2, 'app.b': 2 });
      const ids = await pmids(host);
      await host.halt();
      await expect.poll(() => host.log().at(-1).msg).toBe('the agent has stopped');
      const saved = fs.readFileSync(stateOf(host, name), 'utf8');
      fs.chmodSync(stateOf(host, name), 0o660);
      host.configure({ app: { follow: host.logPath, ...counts('b', 'a') } });
      host.append('3\n');
      await host.restart();
      await expect.poll(() => host.ofCommands('failures')).toEqual({ app: 1 });
      expect(host.warningsOf('app')).toEqual([expect.stringContaining('another user can write')]);
      expect([await host.values(), fs.readFileSync(stateOf(host, name), 'utf8')]).toEqual([{}, saved]);

      fs.chmodSync(stateOf(host, name), 0o600);
      await expect.poll(host.values).toEqual({ 'app.a': 3, 'app.b': 3 });
      expect(await pmids(host)).toEqual(ids);
    },
  );

  test('commands.json is left alone, and no command takes an id from it', async () => {
    const folder = makeHostFolder();
    const [path, saved] = [join(folder, 'var/pipe/commands.json'), '{"version":1,"commands":[["old",0]]}'];
    fs.mkdirSync(join(folder, 'var/pipe'), { recursive: true, mode: 0o700 });
    fs.writeFileSync(path, saved);
    fs.chmodSync(path, 0o660);
    const host = await alwaysOnHost(() => ({ hi: { run: ['true'] } }), { folder });
    expect(await host.pminfo('-f', 'pipe.commands')).toContain(`inst [${2 ** 30} or "hi"]`);
    await host.restart();
    expect(fs.readFileSync(path, 'utf8')).toBe(saved);
  });
});

test.each(['by itself', 'at a clean stop'])('a save that failed is made good %s', async (when) => {
  const host = await alwaysOnHost((log) => ({ app: { follow: log, ...counts('a') } }));
  host.append('1\n');
  await expect.poll(host.values).toEqual({ 'app.a': 1 });
  // A folder in the place of each file that a save writes refuses even root.
  const blocks = [
    'sources/app.json.appended',
    'sources/app.json.new',
    'metrics.json.new',
    'metrics.json.now',
  ].map((name) => stateOf(host, name));
  await expect.poll(() => fs.existsSync(stateOf(host, 'metrics.json.new'))).toBe(false);
  for (const path of blocks) {
    fs.rmSync(path, { force: true });
    fs.mkdirSync(path);
  }
  host.append('2\n3\n');
  await expect.poll(host.values).toEqual({ 'app.a': 3 });
  host.configure({ app: { follow: host.logPath, ...counts('a', 'c', 'b') } });
  await expect.poll(host.values).toEqual({ 'app.a': 3, 'app.b': 0, 'app.c': 0 });
  expect(host.warningsOf('app')).toContainEqual(expect.stringMatching(/cannot save .*app\.json/));
  expect(host.warningsOf('app')).toContainEqual(expect.stringMatching(/cannot save .*metrics\.json/));
  expect((await host.ofCommands('failures')).app).toBeGreaterThanOrEqual(2);
  const ids = await pmids(host);

  const savedLines = () =>
    JSON.parse(fs.readFileSync(stateOf(host, 'sources/app.json'), 'utf8')).totals.counts.lines;
  for (const path of blocks) if (when === 'by itself' || !path.endsWith('.new')) fs.rmdirSync(path);
  if (when === 'at a clean stop') await host.halt();
  await expect.poll(savedLines).toBe(3);
  await expect.poll(() => fs.readFileSync(stateOf(host, 'metrics.json'), 'utf8')).toContain('app.b');
  host.configure({ app: { follow: host.logPath, ...counts('b', 'c', 'a') } });
  await host.restart();
  await expect.poll(() => pmids(host)).toEqual(ids);
});

test('appended records count after a kill, but not beside a file that was put back', async () => {
  const job = (word) => ({
    job: { run: `echo ${word}; exec sleep 600`, start: 'always', match: 'counted', ...COUNT },
  });
  const host = await alwaysOnHost(() => job('counted'));
  const path = stateOf(host, 'sources/job.json');
  await expect.poll(host.values).toEqual({ 'job.n': 1 });
  await host.restart();
  await expect.poll(host.values).toEqual({ 'job.n': 2 });
  await host.killAgent();
  const [older, appended] = [fs.readFileSync(path), fs.readFileSync(`${path}.appended`)];
  host.configure(job('other'));
  await host.restart();
  // Both are saved, so their ratio still means something.
  await expect.poll(() => host.ofCommands('unmatched')).toEqual({ job: 1 });
  expect([await host.ofCommands('lines'), await host.values()]).toEqual([{ job: 3 }, { 'job.n': 2 }]);

  await host.killAgent();
  fs.writeFileSync(path, older);
  fs.writeFileSync(`${path}.appended`, appended);
  await host.restart();
  await expect.poll(host.values).toEqual({ 'job.n': 1 });
});

test('a metric that a half-written file lacks has its totals again, and first metrics do not skip mid-file', async () => {
  const tail = (log) => ({ run: ['tail', '-F', '-n+1', '-s0.05', log], start: 'always' });
  const host = await alwaysOnHost((log) => ({
    app: { follow: log, ...counts('a', 'b') },
    file: { follow: log },
    output: tail(log),
  }));
  const { logPath: log } = host;
  host.append('1\n2\n');
  await expect.poll(() => host.ofCommands('lines')).toEqual({ app: 2, file: 2, output: 2 });
  const rules = { skip: { rows: 2 }, ...COUNT };
  const others = { file: { follow: log, ...rules }, output: { ...tail(log), ...rules } };
  host.configure({ app: { follow: log, ...counts('a') }, ...others });
  await expect.poll(host.values).toEqual({ 'app.a': 2, 'file.n': 0, 'output.n': 0 });
  host.configure({ app: { follow: log, ...counts('a', 'b') }, ...others });
  await expect.poll(host.values).toMatchObject({ 'app.b': 2 });
  host.append('3\n4\n5\n');
  await expect.poll(host.values).toEqual({ 'app.a': 5, 'app.b': 5, 'file.n': 3, 'output.n': 3 });
});
