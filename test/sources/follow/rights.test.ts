import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withRights } from '../../../src/sources/follow/rights.js';
import { GROUPS, USERS } from '../../support/accounts.js';
import { compiled } from '../../support/compiled.js';
import { isRoot, run, tempFolder } from '../../support/programs.js';
import { follow } from './following.js';

const { uid } = USERS.profiler;
const rights = { uid, gid: uid, groups: [GROUPS.perf] };

const credentials = (status) =>
  status.match(/^(Uid|Gid|Groups|CapEff):.*/gm).map((line) => line.split(/\s+/).join(' ').trim());
const ofThisThread = () => credentials(fs.readFileSync('/proc/thread-self/status', 'utf8'));

function logWith(mode, gid = 0) {
  const log = join(tempFolder(), 'app.log');
  fs.chmodSync(dirname(log), 0o755);
  fs.writeFileSync(log, 'text\n');
  fs.chownSync(log, 0, gid);
  fs.chmodSync(log, mode);
  return log;
}

async function expectRefused(pattern) {
  const tail = follow(pattern, { rights, from: 'start' });
  await tail.gives([]);
  expect(tail.warnings).toEqual([expect.stringContaining('EACCES')]);
}

describe.skipIf(!isRoot)('as root', () => {
  test("the work has the user's ids and groups and no capability, and other threads are untouched", () => {
    const before = ofThisThread();
    const other = fs.readdirSync('/proc/self/task').at(-1);
    const [inside, elsewhere] = withRights(rights, () => [
      ofThisThread(),
      credentials(fs.readFileSync(`/proc/self/task/${other}/status`, 'utf8')),
    ]);
    expect(inside).toEqual([
      `Uid: 0 0 0 ${uid}`,
      `Gid: 0 0 0 ${uid}`,
      `Groups: ${GROUPS.perf}`,
      `CapEff: ${'0'.repeat(16)}`,
    ]);
    expect(elsewhere).toEqual(before);
    expect(ofThisThread()).toEqual(before);
  });

  test('our rights come back after work that throws', () => {
    const before = ofThisThread();
    const log = logWith(0o600);
    expect(() => withRights(rights, () => fs.readFileSync(log))).toThrow('EACCES');
    expect(ofThisThread()).toEqual(before);
  });

  test('a supplementary group opens a file', async () => {
    await follow(logWith(0o640, GROUPS.perf), { rights, from: 'start' }).gives(['text']);
  });

  test("a file that only root's group may read is refused", () => expectRefused(logWith(0o640)));

  test("so is a symlink's target", async () => {
    const link = `${logWith(0o644)}.link`;
    fs.symlinkSync(logWith(0o600), link);
    await expectRefused(link);
  });

  test('so is a glob in a folder that the user may not list', async () => {
    const log = logWith(0o644);
    fs.chmodSync(dirname(log), 0o711);
    await expectRefused(`${log}*`);
  });

  test('so is a file behind a closed folder, by way of a descriptor of ours', async () => {
    const log = logWith(0o644);
    fs.chmodSync(dirname(log), 0o700);
    const fd = fs.openSync(log);
    onTestFinished(() => fs.closeSync(fd));
    await expectRefused(`/proc/self/fd/${fd}`);
  });

  test("so is a link to the agent's own memory map", async () => {
    const link = `${logWith(0o644)}.link`;
    fs.symlinkSync('/proc/self/maps', link);
    const tail = follow(link, { rights, from: 'start' });
    await tail.settle();
    expect(tail.lines()).toEqual([]);
    expect(tail.warnings).toEqual([expect.stringContaining("the agent's own process")]);
  });

  test('a file that becomes readable gives what was added since the start', async () => {
    const log = logWith(0o600);
    const tail = follow(log, { rights });
    fs.appendFileSync(log, 'new\n');
    await tail.gives([]);
    fs.chmodSync(log, 0o644);
    await tail.gives(['new']);
  });
});

test('an unprivileged process follows only as its own user', async () => {
  const script = `
    const { withRights } = await import('${compiled('sources/follow/rights.ts')}');
    if (process.geteuid() === 0) process.setuid(${uid});
    console.log(withRights({ uid: process.geteuid(), gid: 1, groups: [] }, () => 'own'));
    withRights({ uid: 0, gid: 0, groups: [] }, () => console.log('other'));`;
  const { stdout, stderr } = await run([process.execPath, '--input-type=module', '-e', script]);
  expect(stdout).toBe('own\n');
  expect(stderr).toContain('only root can read files as another user');
});
