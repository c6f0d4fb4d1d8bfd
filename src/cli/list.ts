import type { Command } from 'commander';
import { connectAgent, valuesOf } from '../client/pipe-agent.js';
import type { Parameter, Usage } from '../config/command.js';
import { describeConfinement } from '../config/confinement.js';
import { describeAccepted } from '../config/parameter.js';
import type { Health } from '../model/source-status.js';
import { hostOption, refuseArchive } from './running/options.js';
import { AgentTooOld, fetchStatuses } from './status/fetch.js';

interface Listed extends Usage, Partial<Health> {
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
      refuseArchive();
      const commands = await listCommands(host);
      console.log(json ? JSON.stringify(commands, null, 2) : await formatCommands(commands));
    });
}

async function listCommands(host: string | undefined): Promise<Listed[]> {
  const agent = await connectAgent(host);
  const { client, pmids, commands } = agent;
  const [{ sets }, statuses] = await Promise.all([
    client.fetch([pmids.running, pmids.permitted]),
    fetchStatuses(agent).catch((error: unknown) => {
      if (error instanceof AgentTooOld) return [];
      throw error;
    }),
  ]).finally(() => client.close());
  const health = new Map(statuses.map(({ name, state, reason }) => [name, { state, reason }]));
  const running = valuesOf(sets[0], 'u32');
  const permitted = valuesOf(sets[1], 'u32');
  return commands
    .map(({ id, name, ...usage }) => ({
      name,
      ...usage,
      running: Number(running.get(id) ?? 0),
      permitted: permitted.get(id) === 1,
      ...health.get(name),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function formatCommands(commands: readonly Listed[]): Promise<string> {
  if (commands.length === 0) return 'The pipe agent has no commands. Add them to a file in pipe.conf.d.';
  const { formatTable } = await import('./table.js');
  const rows = commands.map(
    ({ name, help, format, params, start, running, permitted, state, ...confinement }) => [
      name,
      format === 'classic' ? params.map(describePosition) : params.flatMap(describeParameter),
      [STARTS[start], ...activity(start, running), ...(state ? [state] : [])],
      permitted ? 'yes' : 'no',
      [...wrap(help), ...describeConfinement(confinement).flatMap(wrap)],
    ],
  );
  const table = formatTable(['Command', 'Parameters', 'State', 'May run', 'Help'], rows);
  const isAllWell = commands.every(({ state = 'ok' }) => state === 'ok');
  return isAllWell ? table.trimEnd() : `${table}Not every source is ok; "pcp-pipe status" says why.`;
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
