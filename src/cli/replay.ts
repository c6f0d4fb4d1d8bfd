import { existsSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { exitWithStatusOf } from './running/options.js';
import { Output } from './running/output.js';
import { JsonRenderer, PlainRenderer, TimedRenderer } from './running/render.js';

const EXAMPLES = `
The exit status is the recorded run's, or 125 if the recording stops short of its end.

Examples:
  pcp-pipe replay incident
  pcp-pipe replay incident --times | less`;

export function register(program: Command): void {
  const command = program
    .command('replay')
    .description('print a recorded run again')
    .argument('<base>', 'the archive, as given to "run --record"')
    .option('--times', 'start each line with the time at which it was read')
    .addOption(new Option('--json', 'print what "run --json" does').conflicts('times'))
    .addHelpText('after', EXAMPLES);
  exitWithStatusOf(command, async (path: string, { times, json }: { times?: boolean; json?: boolean }) => {
    const { replay } = await import('./recording/replay.js');
    // Like PCP's tools, take the name of any of the archive's files.
    const base = existsSync(`${path}.meta`) ? path : path.replace(/\.(meta|index|\d+)$/, '');
    const renderer = json ? new JsonRenderer() : times ? new TimedRenderer() : new PlainRenderer();
    const output = new Output();
    return output.finish(renderer, await replay(base, renderer, output));
  });
}
