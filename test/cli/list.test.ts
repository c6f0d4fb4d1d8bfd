import { afterAll, beforeAll, expect, test } from 'vitest';
import { pcpPipe, tempFolder } from '../support/programs.js';
import { ME, hostWith, ownHost, startRun } from './running/host.js';

let host;
beforeAll(async () => {
  const commands = {
    disk_io: {
      help: 'Extended I/O statistics for one disk, once a second',
      run: 'echo $device $seconds; sleep 600',
      params: { device: { help: 'Such as sda' }, seconds: { type: 'integer', min: 1, max: 60, default: 5 } },
    },
    closed: { run: 'true', help: 'Clears \x1b[2J the screen', disallow: { users: [ME] } },
  };
  host = await hostWith(commands, { files: { 'classic.conf': `vm ${ME} vmstat $1\n` } });
});
afterAll(() => host.stop());

test('--json gives each command with its parameters, its state and whether I may run it', async () => {
  await expect.poll(startRun(host, 'disk_io', 'sda').output).toBe('sda 5\n');
  const { status, stdout } = await pcpPipe(['list', '-h', host.host, '--json']);
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject([
    { name: 'closed', permitted: false, running: 0 },
    {
      name: 'disk_io',
      format: 'yaml',
      start: 'request',
      params: [{ name: 'device' }, { name: 'seconds', min: 1, max: 60, default: '5' }],
      permitted: true,
      running: 1,
    },
    { name: 'vm', format: 'classic', permitted: true },
  ]);
});

test('the table is for people, and cannot drive their terminal', async () => {
  const { stdout } = await pcpPipe(['list', '-h', host.host]);
  expect(stdout).toMatch(/closed .* no +│ Clears \\x1b\[2J the screen/);
  expect(stdout).toMatch(/disk_io +│ device .* on request +│ yes +│ Extended I\/O/);
  expect(stdout).toContain('[seconds=5]');
  expect(stdout).toContain('an integer from 1 to 60');
  expect(stdout).toMatch(/vm +│ \$1: letters and digits /);
});

test('a source that is down says so, and one that follows files claims no process', async () => {
  const sources = await ownHost({
    down: { run: ['no-such-program'], start: 'always' },
    log: { follow: `${tempFolder()}/absent.log` },
    up: { run: 'sleep 600', start: 'always' },
  });
  const states = async () =>
    (await pcpPipe(['list', '-h', sources.host])).stdout.match(/always on|follows files|(?:\w+ )?running/g);
  await expect.poll(states).toEqual(['always on', 'not running', 'follows files', 'always on', 'running']);
});

test('no commands is said in words, and no pmcd is a failure', async () => {
  const empty = await ownHost({}, { files: { 'commands.yaml': '' } });
  expect(await pcpPipe(['list', '-h', empty.host])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('no commands'),
  });
  expect((await pcpPipe(['list', '-h', empty.host, '--json'])).stdout).toBe('[]\n');
  expect(await pcpPipe(['list', '-h', `unix:${tempFolder()}/socket`])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is pmcd running?'),
  });
});
