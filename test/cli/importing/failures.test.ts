import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_LINES_BEFORE_A_TIME } from '../../../src/cli/importing/importer.js';
import { CLI, hasProgram, pcpPipe, run } from '../../support/programs.js';
import { COUNT, imported, logAt, prepare, samplesOf } from './support.js';

const longLog = (lines) => Array.from({ length: lines }, (_, line) => logAt(line)).join('');
const untimedLines = (count) => 'a=b\n'.repeat(count);

test.each([
  ['no time key', { ...COUNT, time: undefined }, logAt(0), [], 'web.yaml:1: "web" needs a time key'],
  ['a missing file', COUNT, logAt(0), ['none.log'], 'cannot read none.log: no such file'],
  ['a folder', COUNT, logAt(0), ['.'], 'cannot read .: it is a folder'],
  ['CR line ends', COUNT, logAt(0, 1).replaceAll('\n', '\r'), [], '0.log: its lines end with CR alone'],
  ['an empty log', COUNT, '', [], 'the input is empty'],
  ['another format', COUNT, 'plain words\n', [], 'none of the 1 lines fed a metric'],
  [
    'bad times',
    COUNT,
    't=\x07\n',
    [],
    '0.log:1: no line has a readable time; this one has "\\x07", which is not unix',
  ],
  [
    'a late first time',
    COUNT,
    untimedLines(MAX_LINES_BEFORE_A_TIME + 1) + logAt(0),
    [],
    'none of the first 10001',
  ],
  ['a bad interval', COUNT, logAt(0), ['--interval', 'often'], '--interval: "often" is not a time'],
  ['a short gap', COUNT, logAt(0), ['--gap', '9s'], '--gap must be at least the interval, 10s'],
  ['a bad year', COUNT, logAt(0), ['--year', '24'], '--year: "24" is not a year'],
  ['a bad timezone', COUNT, logAt(0), ['--timezone', 'Mars'], 'unknown timezone "Mars"'],
])('%s is refused, and leaves no archive', async (_, rules, log, flags, message) => {
  const { cwd, args } = prepare(rules, [log]);
  const result = await pcpPipe([...args, ...flags], { cwd });
  expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
  expect(readdirSync(cwd)).toEqual(['0.log', 'web.yaml']);
});

test('the most lines that may come before a time are all counted', async () => {
  const { samples } = await imported(COUNT, [untimedLines(MAX_LINES_BEFORE_A_TIME) + logAt(0)]);
  expect(samples.at(-1)).toEqual([10, { n: MAX_LINES_BEFORE_A_TIME + 1 }]);
});

test('gzip on stdin is read, and an archive is never overwritten', async () => {
  const { cwd, args, base } = prepare(COUNT, []);
  expect((await pcpPipe([...args, '-'], { cwd, input: gzipSync(logAt(0)) })).status).toBe(0);
  const again = await pcpPipe([...args, '-'], { cwd, input: logAt(0, 1) });
  expect(again).toMatchObject({ status: 1, stderr: expect.stringContaining('never overwritten') });
  expect((await samplesOf(base)).at(-1)).toEqual([10, { n: 1 }]);
});

test('a damaged gzip file is an error, and the lines before it are kept', async () => {
  const { cwd, args, base } = prepare(COUNT, [logAt(0, 1), gzipSync(logAt(2)).subarray(0, 12), logAt(3)]);
  const { status, stderr } = await pcpPipe(args, { cwd });
  expect(status).toBe(1);
  expect(stderr).toMatch(/cannot read 1\.log: its gzip data is damaged .* only the lines before/);
  expect((await samplesOf(base)).at(-1)).toEqual([10, { n: 2 }]);
});

test('a failed write is an error, and leaves a valid archive', async () => {
  const { cwd, args, base } = prepare(COUNT, [gzipSync(longLog(50_000))]);
  const { status, stderr } = await run(['prlimit', '--fsize=100000', process.execPath, CLI, ...args], {
    cwd,
  });
  expect(status).toBe(1);
  expect(stderr).toMatch(/cannot write the archive .*out: EFBIG/);
  expect((await samplesOf(base)).at(1000)).toEqual([10_000, { n: 10_000 }]);
});

test('Ctrl-C closes the archive with the lines so far', async () => {
  const { cwd, args, base } = prepare(COUNT, []);
  const child = spawn(process.execPath, [CLI, ...args, '-', '--json'], { cwd });
  onTestFinished(() => child.kill('SIGKILL'));
  const [stdout, stderr] = [child.stdout.toArray(), child.stderr.toArray()];
  child.stdin.on('error', () => {}).write(longLog(30_000));
  await expect.poll(() => existsSync(`${base}.meta`)).toBe(true);
  child.kill('SIGINT');
  expect(await once(child, 'close')).toEqual([1, null]);
  expect((await stderr).join('')).toContain('interrupted');
  expect((await samplesOf(base)).at(-1)[1]).toEqual({ n: JSON.parse((await stdout).join('')).lines });
});

test.skipIf(!hasProgram('script'))('progress shows on a terminal', async () => {
  const { cwd, args } = prepare(COUNT, []);
  // The input stays open until the progress has been seen.
  const command = `{ echo t=1; until [ -s seen ] && grep -q MiB seen; do sleep 0.1; done; } | "$NODE" "$CLI" ${args.join(' ')} -`;
  const env = { ...process.env, SHELL: '/bin/sh', NODE: process.execPath, CLI };
  const { stdout } = await run(['script', '--quiet', '--flush', '--command', command, 'seen'], {
    cwd,
    env,
    timeout: 100_000,
  });
  expect(stdout).toMatch(/Read 0\.0 MiB of -.*Wrote out/s);
});
