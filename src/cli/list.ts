import type { Command } from 'commander';
import type { Parameter, Usage } from '../config/command.js';
import { describeConfinement } from '../config/confinement.js';
import { describeAccepted } from '../config/parameter.js';
import { hostOption } from './running/options.js';
import { connectAgent, valuesOf } from '../client/pipe-agent.js';

interface Listed extends Usage {
  readonly name: string;
  readonly running: number;
  readonly permitted: boolean;
}

const EXAMPLES = `
Examples:
  pcp-pipe list
  pcp-pipe list --json | jq -r '.[] | select(.permitted).name'`;

const STARTS: Record<Usage['start'], string> = {
  request: 'on request',
  always: 'always on',
  every: 'scheduled',
  cron: 'scheduled',
  follow: 'follows files',
};

export function register(program: Command): void {
  program
    .command('list')
    .description('show the commands, their parameters and state, and whether you may run them')
    .addOption(hostOption())
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(async ({ host, json }: { host?: string; json?: boolean }) => {
      const commands = await listCommands(host);
      console.log(json ? JSON.stringify(commands, null, 2) : await formatCommands(commands));
    });
}

async function listCommands(host: string | undefined): Promise<Listed[]> {
  const { client, pmids, commands } = await connectAgent(host);
  const { sets } = await client.fetch([pmids.running, pmids.permitted]).finally(() => client.close());
  const running = valuesOf(sets[0], 'u32');
  const permitted = valuesOf(sets[1], 'u32');
  return commands
    .map(({ id, name, ...usage }) => ({
      name,
      ...usage,
      running: Number(running.get(id) ?? 0),
      permitted: permitted.get(id) === 1,
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function formatCommands(commands: readonly Listed[]): Promise<string> {
  if (commands.length === 0) return 'The pipe agent has no commands. Add them to a file in pipe.conf.d.';
  const { formatTable } = await import('./table.js');
  const rows = commands.map(({ name, help, format, params, start, running, permitted, ...confinement }) => [
    name,
    format === 'classic' ? params.map(describePosition) : params.flatMap(describeParameter),
    [STARTS[start], ...activity(start, running)],
    permitted ? 'yes' : 'no',
    [...wrap(help), ...describeConfinement(confinement).flatMap(wrap)],
  ]);
  return formatTable(['Command', 'Parameters', 'State', 'May run', 'Help'], rows).trimEnd();
}

function activity(start: Usage['start'], running: number): string[] {
  // A follower counts as running even while it has no file to read, so the count would only mislead.
  if (start === 'follow') return [];
  if (start === 'always') return [running > 0 ? 'running' : 'not running'];
  return running > 0 ? [`${running} running`] : [];
}

function describePosition({ name }: Parameter): string {
  return `$${name}: letters and digits`;
}

function describeParameter(parameter: Parameter): string[] {
  const { name, help = '', type, pattern, choices } = parameter;
  const form = parameter.default === undefined ? name : `[${name}=${parameter.default}]`;
  const isPlainWord = type === 'string' && !pattern && !choices;
  const details = [...wrap(help), ...(isPlainWord ? [] : wrap(describeAccepted(parameter)))];
  return [form, ...details.map((line) => `  ${line}`)];
}

/** Lines of up to 30 characters, broken at spaces. */
function wrap(text: string): string[] {
  return text.match(/\S(?:.{0,28}\S)?(?=\s|$)|\S+/g) ?? [];
}
