// Shows the agent at work under a private pmcd. Needs no root, and leaves nothing behind.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../src/model/errors.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { shellQuote } from '../src/os/shell-quote.js';
import { startPipeHost } from './pipe-host.js';

const CONFIG = `# instance  user  command
vmstat  ${userInfo().username}  vmstat 1 $1
`;

// An interrupt ends the step in progress, so that the clean-up still runs.
const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort());

async function show(
  title: string,
  typed: readonly string[],
  [program = '', ...args]: readonly string[],
): Promise<void> {
  console.log(`\n${title}\n\n$ ${typed.map(shellQuote).join(' ')}`);
  const child = spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'], signal: interrupt.signal });
  const [status] = (await once(child, 'exit')) as [number | null];
  if (status !== 0) throw new Error(`${typed[0]} failed`);
}

async function demonstrate(host: string): Promise<void> {
  const pcp = (title: string, tool: string, args: string[]): Promise<void> =>
    show(title, [tool, ...args], [tool, '-h', host, ...args]);
  const cli = [process.execPath, join(PACKAGE_ROOT, 'dist/cli/main.js')];

  await pcp("PCP's own pmval runs it with 3 for $1, and gets each line as an event.", 'pmval', [
    '-i',
    'vmstat',
    '-x',
    '3',
    'pipe.firehose',
  ]);
  await pcp('The agent has counted the lines and the bytes.', 'pminfo', [
    '-f',
    'pipe.command.lines',
    'pipe.command.bytes',
  ]);
  await show(
    'pcp-pipe runs it too, and prints only what the command does.',
    ['pcp-pipe', 'run', 'vmstat', '2'],
    [...cli, 'run', '-h', host, 'vmstat', '2'],
  );
}

console.log(
  `A private pmcd starts in a temporary folder, with one command for the pipe agent:\n\n${CONFIG.trimEnd()}`,
);
const pmcd = await startPipeHost({ files: { 'demo.conf': CONFIG } });
try {
  await demonstrate(pmcd.host);
  console.log("\nTo put the agent into this host's own pmcd: sudo ./Install");
} catch (error) {
  console.error(interrupt.signal.aborted ? '\nInterrupted.' : messageOf(error));
  process.exitCode = 1;
} finally {
  await pmcd.stop();
}
