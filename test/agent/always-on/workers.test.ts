import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { GROUPS, USERS, withAccounts } from '../../support/accounts.js';
import { clientOf } from '../../support/pipe-client.js';
import { openPaths } from '../../support/processes.js';
import { isRoot } from '../../support/programs.js';
import { BYSTANDERS, COUNT, alwaysOnHost } from './always-on-host.js';

/** The rights of each of a process's threads, without repeats. */
function rightsOf(pid) {
  const ofThread = (thread) =>
    fs
      .readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8')
      .match(/^(Uid|Gid|Groups|Cap(Inh|Prm|Eff|Amb)|NoNewPrivs):.*/gm);
  const all = fs.readdirSync(`/proc/${pid}/task`).flatMap(ofThread);
  return [...new Set(all.map((line) => line.split(/\s+/).join(' ').trim()))];
}

describe.skipIf(!isRoot)('as root', () => {
  test('a log is open only in a worker, which has just the rights of its user', async () => {
    const folder = makeHostFolder(true);
    const closed = join(folder, 'closed');
    const logWith = (name, mode, [uid, gid] = [0, 0]) => {
      const path = join(folder, name);
      fs.writeFileSync(path, 'text\n', { mode });
      fs.chownSync(path, uid, gid);
      return { follow: path, from: 'start', user: 'profiler', ...COUNT };
    };
    const linkTo = (name, target) => (
      fs.symlinkSync(target, join(folder, name)),
      { follow: join(folder, name), from: 'start', user: 'profiler', ...COUNT }
    );
    fs.mkdirSync(closed, 0o711);
    const commands = {
      by_group: logWith('group.log', 0o640, [0, GROUPS.perf]),
      roots: logWith('root.log', 0o640),
      linked: linkTo('link.log', join(folder, 'root.log')),
      unlisted: { ...logWith('closed/a.log', 0o644), follow: join(closed, '*.log') },
      own_memory: linkTo('maps.log', '/proc/self/maps'),
      as_root: { ...logWith('bobs.log', 0o600, [USERS.bob.uid, 0]), user: 'root' },
      later: { ...logWith('later.log', 0o600), from: 'end' },
    };
    const host = await alwaysOnHost(() => commands, { folder, wrapper: withAccounts(folder) });
    const refused = ['roots', 'linked', 'unlisted', 'as_root', 'later'];
    for (const name of refused)
      await expect.poll(() => host.warningsOf(name)).toEqual([expect.stringContaining('EACCES')]);
    expect(host.warningsOf('own_memory')).toEqual([expect.stringContaining("the worker's own process")]);
    fs.appendFileSync(commands.later.follow, 'new\n');
    fs.chmodSync(commands.later.follow, 0o644);
    const none = Object.fromEntries(Object.keys(commands).map((name) => [`${name}.n`, 0]));
    await expect.poll(host.values).toEqual({ ...none, 'by_group.n': 1, 'later.n': 1 });

    const { uid } = USERS.profiler;
    const expected = (id, groups) => [
      ...['Uid', 'Gid'].map((key) => `${key}: ${id} ${id} ${id} ${id}`),
      expect.stringMatching(`^Groups: ?${groups}$`),
      ...['Inh', 'Prm', 'Eff', 'Amb'].map((set) => `Cap${set}: ${'0'.repeat(16)}`),
      'NoNewPrivs: 1',
    ];
    const [ofUser] = host.workers().filter((pid) => openPaths(pid).includes(commands.by_group.follow));
    const [ofRoot] = host.workers().filter((pid) => pid !== ofUser);
    expect(rightsOf(ofUser)).toEqual(expected(uid, `${uid} ${GROUPS.perf}`));
    // The threads that loaded a checkout in someone's home keep the right to read it.
    if (fs.statSync(import.meta.dirname).uid === 0) expect(rightsOf(ofRoot)).toEqual(expected(0, '0?'));
    // This is how the kernel shows a process that cannot be traced.
    expect(fs.statSync(`/proc/${ofUser}/mem`).uid).toBe(0);
    expect(openPaths(host.agentPid()).filter((path) => /(?<!pipe|pmcd)\.log$/.test(path))).toEqual([]);

    process.kill(ofUser, 'SIGUSR1');
    fs.appendFileSync(commands.by_group.follow, 'more\n');
    await expect.poll(host.values).toMatchObject({ 'by_group.n': 2 });
    expect(openPaths(ofUser).filter((path) => path.startsWith('socket:'))).toEqual([]);
  });

  test('a worker that is killed, stopped or talks nonsense is replaced, and no line is lost or repeated', async () => {
    const printer = (log) => ({ run: ['tail', '-F', '-n+1', '-s0.05', log], start: 'always', ...COUNT });
    const host = await alwaysOnHost((log) => ({
      followed: { follow: log, ...COUNT },
      printed: printer(log),
    }));
    const reader = await clientOf(host);
    await reader.start('followed');
    const say = (bytes) => (pid) => fs.appendFileSync(`/proc/${pid}/fd/1`, bytes);
    const frame = (json) =>
      Buffer.concat([Buffer.from('pipe'), Buffer.of(0, 0, 0, json.length, 0, 0, 0, 0), Buffer.from(json)]);
    const harms = [
      ...['SIGKILL', 'SIGABRT', 'SIGSTOP'].map((signal) => (pid) => process.kill(pid, signal)),
      say('this is no frame at all'),
      say(frame('{"type":"commit","task":1}')),
    ];
    let written = 0;
    const write = () => host.append(Array.from({ length: 1000 }, () => `${++written}\n`).join(''));
    for (const harm of harms) {
      const [worker] = host.workers();
      write();
      harm(worker);
      write();
      await expect.poll(host.workers).toEqual([expect.toSatisfy((pid) => pid !== worker)]);
      await expect.poll(host.values).toEqual({ 'followed.n': written, 'printed.n': written });
    }
    expect(await host.ofCommands('skipped')).toEqual({ followed: 0, printed: 0 });
    const lines = [];
    while (lines.length < written) {
      for (const { parameters = [] } of await reader.events('followed'))
        lines.push(...parameters.map(({ value }) => Number(value)));
    }
    expect(lines).toEqual(Array.from({ length: written }, (_, at) => at + 1));
  });
});

test('a record that loops or eats memory costs only itself', async () => {
  const bomb =
    "line == 'loop' ? (() => { for (;;); })() : line == 'eat' ? 'x'.repeat(2 ** 28).split('').length : 1";
  const host = await alwaysOnHost((log) => ({
    ...BYSTANDERS(log),
    risky: { follow: `${log}x`, fields: { n: bomb }, metrics: { n: { type: 'sum', value: 'n' } } },
  }));
  fs.writeFileSync(`${host.logPath}x`, 'a\nloop\nb\neat\nc\n');
  await expect.poll(host.values, { timeout: 90_000 }).toMatchObject({ 'risky.n': 3 });
  expect(await host.ofCommands('skipped')).toMatchObject({ risky: 2 });
  expect(host.warningsOf('risky')).toContain('the record at byte 9 crashed the worker, and was skipped');
  await host.expectUnhurt();
});

describe('pmcd and other sources are unhurt', () => {
  const fifty = (keys) =>
    Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`s${n}`, { from: 'start', ...COUNT, ...keys }]));

  test.each([
    ['are all behind', 'x\n'.repeat(20_000_000), {}],
    ['all have a regex that never ends', `${'a'.repeat(60)}!\n`.repeat(10_000), { match: '^(a+)+$' }],
  ])('by 50 sources that %s', async (_, text, rules) => {
    const host = await alwaysOnHost((log) => {
      fs.writeFileSync(`${log}x`, text);
      return { ...BYSTANDERS(log), ...fifty({ follow: `${log}x`, ...rules }) };
    });
    await host.expectUnhurt();
    await expect
      .poll(async () => Math.min(...Object.values(await host.ofCommands('lines')).filter((_, at) => at > 1)))
      .toBeGreaterThan(0);
  });

  test('by 19,000 rotated files, or by a hole of a terabyte', async () => {
    const host = await alwaysOnHost((log) => {
      fs.mkdirSync(`${log}.d`);
      for (const name of ['app.log', 'holed.log']) fs.writeFileSync(`${log}.d/${name}`, '');
      return {
        ...BYSTANDERS(log),
        many: { follow: `${log}.d/app.log`, ...COUNT },
        holed: { follow: `${log}.d/holed.log`, ...COUNT },
      };
    });
    const [many, holed] = ['app.log', 'holed.log'].map((name) => join(`${host.logPath}.d`, name));
    for (let n = 1; n <= 19_000; n++) fs.writeFileSync(`${many}.${n}`, '');
    fs.renameSync(many, `${many}.0`);
    fs.writeFileSync(many, 'a\n');
    fs.appendFileSync(holed, 'before\n');
    fs.truncateSync(holed, 2 ** 40);
    fs.appendFileSync(holed, 'after\n');
    await host.expectUnhurt();
    await expect.poll(host.values).toMatchObject({ 'many.n': 1, 'holed.n': 2 });
    expect(host.warningsOf('many')).toContainEqual(
      expect.stringContaining('than the limit of 1000 for one log'),
    );
    expect(openPaths(host.workers()[0]).length).toBeLessThan(150);
  });

  test('by running out of descriptors, which is a logged failure', async () => {
    const host = await alwaysOnHost(
      (log) => {
        for (let n = 0; n < 100; n++) fs.writeFileSync(join(dirname(log), `site${n}.txt`), 'a\n');
        return {
          ...BYSTANDERS(log),
          wide: { follow: join(dirname(log), '*.txt'), from: 'start', match: 'a', ...COUNT },
        };
      },
      { prelude: 'ulimit -n 64' },
    );
    const workers = host.workers();
    await expect.poll(() => host.warningsOf('wide')[0]).toContain('too many open files');
    await expect.poll(async () => (await host.values())['wide.n']).toBeGreaterThan(10);
    expect((await host.ofCommands('failures')).wide).toBeGreaterThan(0);
    await host.expectUnhurt();
    expect(host.workers()).toEqual(workers);
  });
});
