import { InvalidArgumentError, type Command } from 'commander';
import { parseDuration } from '../model/duration.js';
import { messageOf } from '../model/errors.js';
import { LineCursor } from '../wire/line-cursor.js';
import { storedText } from './running/arguments.js';
import type { Ending } from '../client/ending.js';
import { exitWithStatusOf, hostOption, refuseArchive } from './running/options.js';
import { Output } from './running/output.js';
import { connectAgent, findCommand } from '../client/pipe-agent.js';
import { RemoteRun, type Fetched } from '../client/remote-run.js';
import { JsonRenderer, PlainRenderer, notice, type Renderer } from './running/render.js';

interface RunOptions {
  readonly host?: string;
  readonly help?: boolean;
  readonly json?: boolean;
  readonly record?: string;
  readonly with?: string[];
  readonly interval?: number;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const DEFAULT_INTERVAL_MS = 1000;

const EXAMPLES = `
The exit status is the command's own, 128 + N if signal N ended it, 124 for its time limit,
or 125 if it could not be run to its end. Ctrl-C stops the command and shows its last output.

Examples:
  pcp-pipe run disk_io dm-0 5
  pcp-pipe run disk_io --help
  pcp-pipe run disk_io device=dm-0 | grep dm-0
  pcp-pipe run disk_io dm-0 --record incident --with disk.dev kernel.all.load`;

export function register(program: Command): void {
  const command = program
    .command('run')
    .description('run a command through the agent, or tail an always-on source')
    .argument('<name>', 'the command, as "list" shows it')
    .argument('[values...]', 'its parameters: VALUE by position, or name=VALUE')
    .addOption(hostOption())
    .option('--json', 'print one JSON object for each line, and one for the ending')
    .option('--record <base>', 'also write a PCP archive, readable by you alone')
    .option('--with <metrics...>', 'metrics or subtrees to record beside the output')
    .option('--interval <time>', 'how often to sample them (default: 1s)', parseInterval)
    .helpOption(false)
    .option('--help', "show this help, or with a name, that command's parameters")
    .addHelpText('after', EXAMPLES);
  const [nameArgument] = command.registeredArguments;
  command.on('option:help', () => nameArgument?.argOptional());
  exitWithStatusOf(command, async (name: string | undefined, values: string[], options: RunOptions) => {
    nameArgument?.argRequired();
    if (name === undefined) return command.help();
    refuseArchive();
    if (options.help) {
      const { commandHelp } = await import('./running/command-help.js');
      console.log(await commandHelp(options.host, name));
      return 0;
    }
    if (options.record === undefined && (options.with || options.interval)) {
      throw new Error('--with and --interval need --record');
    }
    const output = new Output();
    const renderer = options.json ? new JsonRenderer() : new PlainRenderer();
    return output.finish(renderer, await runCommand(name, values, options, output, renderer));
  });
}

function parseInterval(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

async function runCommand(
  name: string,
  values: readonly string[],
  { host, record: base, with: subtrees = [], interval: intervalMs = DEFAULT_INTERVAL_MS }: RunOptions,
  output: Output,
  renderer: Renderer,
): Promise<Ending> {
  const agent = await connectAgent(host);
  try {
    const run = new RemoteRun(agent, findCommand(agent, name));
    const parameters = storedText(run.command, values);
    const stop = stopOnSignals();
    const show = async ({ events }: Fetched): Promise<void> => {
      await output.write(renderer.lines(new LineCursor(events, agent.pmids)));
      if (output.broken) stop.abort('SIGPIPE');
    };
    if (base === undefined) {
      await run.start(parameters);
      return await run.follow(show, stop.signal);
    }
    const { recordRun } = await import('./recording/record.js');
    const warn = (words: string): Promise<void> => output.write([notice(words)]);
    return await recordRun(run, { host, base, parameters, subtrees, intervalMs, stop, show, warn });
  } finally {
    agent.client.close();
  }
}

/** The first signal asks for a stop. One that comes over a second later ends us at once. */
function stopOnSignals(): AbortController {
  const stop = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    stop.abort(signal);
    // Not sooner, since timeout(1) and others deliver one signal twice.
    setTimeout(() => STOP_SIGNALS.forEach((each) => process.off(each, onSignal)), 1000).unref();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  return stop;
}
