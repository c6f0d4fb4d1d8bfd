import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PM_ERR } from '../../src/model/errors.js';
import { ME, numbers, ownHost, runArgv, startRun } from '../cli/running/host.js';
import { clientOf } from '../support/pipe-client.js';
import { hasProgram, run, tempFolder } from '../support/programs.js';

// It prints, then waits for a signal, so its line leaves stdio's buffer only if stdout is a terminal.
const BUFFERING_PROGRAM = `
#include <stdio.h>
#include <unistd.h>
int main(void) { puts("tick"); fputs("begun\\n", stderr); pause(); }`;

describe('pty', () => {
  test.skipIf(!hasProgram('gcc'))('shows a stdio program live, with no added CR', async () => {
    const program = join(tempFolder(), 'tick');
    await run(['gcc', '-x', 'c', '-o', program, '-'], { input: BUFFERING_PROGRAM });
    const host = await ownHost({ live: { run: [program], pty: true }, piped: { run: [program] } });

    const live = startRun(host, 'live');
    await expect.poll(live.output).toBe('tick\n');

    const piped = startRun(host, 'piped', '--json');
    await expect.poll(piped.output).toContain('begun');
    piped.child.kill('SIGINT');
    expect((await piped.done).stdout).not.toContain('tick');
  });

  test('changes no byte, loses no line, and keeps stderr and the status apart', async () => {
    const script = String.raw`printf 'a\r\n\t\003\004\377\n'; seq 200000; printf end; echo oops >&2; exit 3`;
    const host = await ownHost({ burst: { run: script, pty: true } });
    const { bytes, stderr, status } = await run(runArgv(host, 'burst'));
    expect({ stderr, status }).toEqual({ stderr: 'oops\n', status: 3 });
    expect(bytes.toString('latin1')).toBe(`a\r\n\t\x03\x04\xff\n${numbers(200_000)}end`);
  });
});

test('cwd is the working directory, and a missing one fails that run in words', async () => {
  const cwd = realpathSync(tempFolder());
  const host = await ownHost({
    here: { run: ['pwd', '-P'], cwd },
    nowhere: { run: ['pwd'], cwd: join(cwd, 'gone') },
  });
  expect(await run(runArgv(host, 'here'))).toMatchObject({ status: 0, stdout: `${cwd}\n` });
  expect(await run(runArgv(host, 'nowhere'))).toMatchObject({
    status: 125,
    stdout: '',
    stderr: expect.stringContaining(`cannot enter ${cwd}/gone`),
  });
});

test('env arrives as it is beside LC_ALL=C, and no metric shows it', async () => {
  const env = { TOKEN: `s3cret $HOME "it's"` };
  const host = await ownHost({ show: { run: ['printenv', 'LC_ALL', 'TOKEN'], env } });
  expect((await run(runArgv(host, 'show'))).stdout).toBe(`C\n${env.TOKEN}\n`);
  const { stdout } = await run(['pminfo', '-h', host.host, '-flT', 'pipe']);
  expect(stdout).toContain('printenv');
  expect(stdout).not.toContain('s3cret');
});

test('stderr: false keeps stderr from the caller, and the log has it after a failure', async () => {
  const host = await ownHost({ quiet: { run: 'echo out; echo private >&2; exit 2', stderr: false } });
  const { stdout, stderr, status } = await run(runArgv(host, 'quiet'));
  expect({ stdout, stderr, status }).toEqual({ stdout: 'out\n', stderr: '', status: 2 });
  await expect.poll(host.log).toContainEqual(expect.objectContaining({ event: 'end', stderr: 'private\n' }));
});

test('max_running refuses one run too many of that command alone, until one ends', async () => {
  const host = await ownHost({ two: { run: 'sleep 600', max_running: 2 }, other: 'echo fine' });
  const clients = await Promise.all([1, 2, 3, 4].map(() => clientOf(host)));
  const starts = await Promise.allSettled(clients.map((client) => client.start('two')));
  const refusals = starts.filter(({ status }) => status === 'rejected');
  expect(refusals.map(({ reason }) => reason.code)).toEqual([PM_ERR.AGAIN, PM_ERR.AGAIN]);

  expect(await run(runArgv(host, 'two'))).toMatchObject({
    status: 125,
    stderr: expect.stringMatching(/\b2\b/),
  });
  expect(await run(runArgv(host, 'other'))).toMatchObject({ status: 0, stdout: 'fine\n' });

  const running = clients[starts.findIndex(({ status }) => status === 'fulfilled')];
  await running.stop('two');
  await running.drain('two');
  await clients[starts.indexOf(refusals[0])].start('two');
  expect(await running.value('command.running', 'two')).toBe(2);
});

describe('stop_signal', () => {
  const reporting = (file) =>
    `for s in INT TERM USR1; do trap "echo $s | tee ${file}; exit" $s; done; echo ready; while :; do sleep 0.1; done`;

  test.each([
    ['INT', 'INT'],
    ['USR1', 'USR1'],
    [undefined, 'TERM'],
  ])('of %s sends %s on Ctrl-C, and when the client leaves', async (stop_signal, expected) => {
    const file = join(tempFolder(), 'signal');
    const host = await ownHost({ report: { run: reporting(file), stop_signal } });
    const signalled = async (signal) => {
      writeFileSync(file, '');
      const started = startRun(host, 'report');
      await expect.poll(started.output).toBe('ready\n');
      started.child.kill(signal);
      return started.done;
    };
    expect((await signalled('SIGINT')).stdout).toBe(`ready\n${expected}\n`);
    await signalled('SIGKILL');
    await expect.poll(() => readFileSync(file, 'utf8')).toBe(`${expected}\n`);
  });
});

test('the log says who ran what, with which parameters, by which rule, and how it ended', async () => {
  const params = { code: { type: 'integer', max: 9 } };
  const host = await ownHost({
    leave: { run: 'exit "$code"', params, allow: { users: [ME] } },
    closed: { run: 'true', disallow: { users: [ME] } },
  });
  const granted = startRun(host, 'leave', '3');
  await granted.done;
  await run(runArgv(host, 'leave', '10'));
  await run(runArgv(host, 'closed'));

  const caller = { uid: process.getuid(), gid: process.getgid() };
  const subject = {
    command: 'leave',
    caller: { ...caller, pid: granted.child.pid },
    parameters: { code: '3' },
    access: expect.stringMatching(new RegExp(`allow user ${ME} : leave.*commands\\.yaml:\\d+`)),
    user: ME,
    pid: expect.any(Number),
  };
  expect(host.log().filter(({ event }) => event)).toMatchObject([
    { event: 'start', ...subject },
    { event: 'end', ...subject, state: 'exited', status: 3 },
    {
      event: 'refused',
      command: 'leave',
      caller,
      stored: expect.stringContaining('10'),
      msg: expect.stringContaining('code'),
    },
    { event: 'refused', command: 'closed', caller, msg: expect.stringContaining(`disallow user ${ME}`) },
  ]);
});

test.each([
  { length: 1, recordBytes: 28 },
  { length: 200, recordBytes: 228 },
])(
  'stderr gets through while stdout floods a waiting run with lines of $length',
  async ({ length, recordBytes }) => {
    const fifo = join(tempFolder(), 'fifo');
    await run(['mkfifo', fifo]);
    const host = await ownHost({
      flood: { run: `yes ${'y'.repeat(length)} & read go <${fifo}; echo oops >&2; wait` },
    });
    const client = await clientOf(host);
    await client.start('flood');
    // The run waits once it has printed more records than its queue holds.
    const queue = (name) => client.value(`queue.${name}`, 'flood');
    await expect.poll(async () => (await queue('count')) * recordBytes > (await queue('memused'))).toBe(true);
    await client.eventArray('flood');
    await writeFile(fifo, '\n');
    await expect
      .poll(async () => (await client.eventArray('flood')).includes('oops'), { interval: 5 })
      .toBe(true);
  },
);
