import { setTimeout as delay } from 'node:timers/promises';
import { InvalidArgumentError, type Command } from 'commander';
import { connectAgent } from '../client/pipe-agent.js';
import { parseDuration } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { hostOption, refuseArchive } from './running/options.js';
import { chooseSource, fetchChosenStatus } from './status/fetch.js';
import { formatFrame, type Sample } from './watching/frame.js';
import { sampleMetrics } from './watching/sample.js';

const EXAMPLES = `
Examples:
  pcp-pipe watch web                       all of a source's metrics, until Ctrl-C
  pcp-pipe watch web latency               one metric, with a histogram's buckets
  pcp-pipe watch web --samples 2 | less    every series, with rates`;

const [HOME, CLEAR_LINE, CLEAR_BELOW] = ['\x1b[H', '\x1b[K', '\x1b[J'];
const [NO_WRAPPING, WRAPPING] = ['\x1b[?7l', '\x1b[?7h'];

interface WatchOptions {
  readonly host?: string;
  readonly interval: string;
  readonly samples?: number;
}

export function register(program: Command): void {
  program
    .command('watch')
    .description("show a live table of a source's metrics, with rates")
    .argument('<name>', 'an always-on source')
    .argument('[metric]', 'only this one of its metrics')
    .addOption(hostOption())
    .option('--interval <time>', 'the time between tables', '1s')
    .option('--samples <count>', 'stop after this many tables', parseSamples)
    .addHelpText('after', EXAMPLES)
    .action(watch);
}

function parseSamples(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

async function watch(name: string, metric: string | undefined, options: WatchOptions): Promise<void> {
  refuseArchive();
  const intervalMs = parseDuration(options.interval);
  const agent = await connectAgent(options.host);
  // The callback of `write` gets the error too.
  process.stdout.on('error', () => {});
  try {
    const command = chooseSource(agent, name);
    let before: Sample | undefined;
    for (let shown = 0; shown < (options.samples ?? Infinity); shown++) {
      if (before) await delay(intervalMs);
      const [status, metrics] = await Promise.all([
        fetchChosenStatus(agent, command),
        sampleMetrics(agent.client, name, metric),
      ]);
      const now = { seconds: performance.now() / 1000, status, metrics };
      if (!(await write(draw(now, before)))) return;
      before = now;
    }
  } finally {
    agent.client.close();
  }
}

/** No mode of the terminal outlasts the write, so there is nothing to put back after Ctrl-C. */
function draw(now: Sample, before: Sample | undefined): string {
  const { isTTY, rows } = process.stdout;
  if (!isTTY || !rows || process.env.TERM === 'dumb')
    return `${before ? '\n' : ''}${formatFrame(now, before, Infinity).join('\n')}\n`;
  // What was on the screen is scrolled away rather than written over.
  const room = before ? '' : '\n'.repeat(rows - 1);
  const lines = formatFrame(now, before, rows - 1).map((line) => `${CLEAR_LINE}${line}\n`);
  return [room, HOME, NO_WRAPPING, ...lines, WRAPPING, CLEAR_BELOW].join('');
}

/** False once the reader has left. */
async function write(text: string): Promise<boolean> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
    process.stdout.write(text, done),
  );
  if (error && error.code !== 'EPIPE') throw new Error(`cannot write the table: ${messageOf(error)}`);
  return !error;
}
