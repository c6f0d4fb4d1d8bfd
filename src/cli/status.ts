import type { Command } from 'commander';
import { connectAgent, valuesOf, type PipeAgent } from '../client/pipe-agent.js';
import { printable } from '../model/text.js';
import { hostOption, refuseArchive } from './running/options.js';
import { chooseSource, fetchChosenStatus, fetchDetails, fetchStatuses } from './status/fetch.js';
import { formatFullStatus, formatOverview, type FullStatus } from './status/report.js';

const EXAMPLES = `
Examples:
  pcp-pipe status        is every source working?
  pcp-pipe status web    why are this one's metrics not moving?

The exit status is 1 if a source is failing.`;

export function register(program: Command): void {
  program
    .command('status')
    .description('show how the always-on sources are doing, and why')
    .argument('[name]', 'one source, in detail')
    .addOption(hostOption())
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(showStatus);
}

async function showStatus(
  name: string | undefined,
  options: { host?: string; json?: boolean },
): Promise<void> {
  refuseArchive();
  const agent = await connectAgent(options.host);
  try {
    const one = name === undefined ? undefined : await fetchFullStatus(agent, name);
    const statuses = one ? [one] : await fetchStatuses(agent);
    if (statuses.some(({ state }) => state === 'failing')) process.exitCode = 1;
    if (options.json)
      return console.log(JSON.stringify(statuses, null, 2).replace(/[^\n -~]/g, escapeForJson));
    console.log((one ? formatFullStatus(one) : formatOverview(statuses)).join('\n'));
    await warnOfErrors(agent);
  } finally {
    agent.client.close();
  }
}

async function fetchFullStatus(agent: PipeAgent, name: string): Promise<FullStatus> {
  const { client } = agent;
  const command = chooseSource(agent, name);
  const status = await fetchChosenStatus(agent, command);
  const { findings, ...details } = await fetchDetails(agent, command);
  const { sets } = await client.fetch(await client.lookup(['pipe.commands']));
  const source = String(valuesOf(sets[0], 'string').get(command.id) ?? '');
  const { checkFindings } = await import('./status/findings.js');
  return { ...status, source, ...details, findings: checkFindings(findings) };
}

/** An edit that did not load is the one cause that no source can tell of. */
async function warnOfErrors({ client }: PipeAgent): Promise<void> {
  const { sets } = await client.fetch(await client.lookup(['pipe.config.errors']));
  const [errors] = valuesOf(sets[0], 'u32').values();
  if (errors)
    console.error(
      'pcp-pipe: the configuration has errors, so a change may not be in force; see "pcp-pipe check"',
    );
}

/** JSON leaves some characters as they are that can drive a terminal. */
function escapeForJson(character: string): string {
  if (printable(character) === character) return character;
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
