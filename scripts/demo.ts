// Shows the agent at work under a private pmcd. Needs no root, and leaves nothing behind.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../src/model/errors.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { shellQuote } from '../src/os/shell-quote.js';
import { connectPipeClient } from './pipe-client.js';
import { startPipeHost, type PipeHost } from './pipe-host.js';

const USER = userInfo().username;

const CONFIG = `# instance  user  command
vmstat  ${USER}  vmstat 1 $1
`;

const rulesFor = (log: string): string => `commands:
  shop:
    user: ${USER}
    follow: ${JSON.stringify(log)}
    template: $method $path $status $size
    metrics:
      requests: { type: count, by: [status] }
      sent: { type: sum, value: size, unit: byte }
`;

const LOG_LINES = ['GET /cart 200 512', 'GET /cart 200 488', 'POST /pay 503 20'];
const PATIENCE_MS = 30_000;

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

const showPcp = (host: string, title: string, [tool, ...args]: [string, ...string[]]): Promise<void> =>
  show(title, [tool, ...args], [tool, '-h', host, ...args]);

/** Waits until a metric below `pipe` has this value. Its name may not exist yet. */
async function until(host: string, metric: string, value: number): Promise<void> {
  const client = await connectPipeClient(host);
  const deadline = Date.now() + PATIENCE_MS;
  try {
    while ((await client.value(metric).catch(() => undefined)) !== value) {
      if (Date.now() > deadline) throw new Error(`pipe.${metric} did not become ${value}`);
      await delay(50, undefined, { signal: interrupt.signal });
    }
  } finally {
    client.close();
  }
}

async function demonstrateCommand({ host }: PipeHost): Promise<void> {
  const pmval = "PCP's own pmval runs it with 3 for $1, and gets each line as an event.";
  await showPcp(host, pmval, ['pmval', '-i', 'vmstat', '-x', '3', 'pipe.firehose']);
  const counted = 'The agent has counted the lines and the bytes.';
  await showPcp(host, counted, ['pminfo', '-f', 'pipe.command.lines', 'pipe.command.bytes']);
  await show(
    'pcp-pipe runs it too, and prints only what the command does.',
    ['pcp-pipe', 'run', 'vmstat', '2'],
    [process.execPath, join(PACKAGE_ROOT, 'dist/cli/main.js'), 'run', '-h', host, 'vmstat', '2'],
  );
}

async function demonstrateLog(pmcd: PipeHost): Promise<void> {
  const log = join(pmcd.folder, 'shop.log');
  writeFileSync(log, '');
  console.log(`\nA second file has the agent follow a log. It needs no restart.\n\n${rulesFor(log)}`);
  pmcd.writeConfig('shop.yaml', rulesFor(log));
  await until(pmcd.host, 'metrics.shop.sent', 0);

  console.log(`These lines are written to the log:\n\n${LOG_LINES.join('\n')}`);
  appendFileSync(log, `${LOG_LINES.join('\n')}\n`);
  const sent = LOG_LINES.reduce((total, line) => total + Number(line.split(' ').at(-1)), 0);
  await until(pmcd.host, 'metrics.shop.sent', sent);
  const metrics = 'They are now metrics, which PCP can record, alert on and serve to Prometheus.';
  await showPcp(pmcd.host, metrics, ['pminfo', '-f', 'pipe.metrics.shop']);
}

console.log(
  `A private pmcd starts in a temporary folder, with one command for the pipe agent:\n\n${CONFIG.trimEnd()}`,
);
const pmcd = await startPipeHost({ files: { 'demo.conf': CONFIG } });
try {
  await demonstrateCommand(pmcd);
  await demonstrateLog(pmcd);
  console.log(
    "\nTo put the agent into this host's own pmcd, run sudo ./Install, or follow docs/tutorial.md.",
  );
} catch (error) {
  console.error(interrupt.signal.aborted ? '\nInterrupted.' : messageOf(error));
  process.exitCode = 1;
} finally {
  await pmcd.stop();
}
