import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { printable } from '../model/text.js';
import { pcpSetting } from '../os/pcp-conf.js';

const EXAMPLES = `
The configuration and the saved totals stay, so that a later install carries on.

Example:
  sudo pcp-pipe remove`;

export function register(program: Command): void {
  program
    .command('remove')
    .description("stop the agent and its commands, and take it out of this host's pmcd")
    .addHelpText('after', EXAMPLES)
    .action(async () => console.log((await remove()).map(printable).join('\n')));
}

async function remove(): Promise<string[]> {
  const { removeAgent } = await import('../install/index.js');
  const { agentFolder, configuredAgent, installedAgent } = await import('../install/status.js');
  const stockScript = (name: string): string => `cd ${agentFolder('pipe')} && ./${name}`;
  const flags = configuredAgent('pipe')?.command.slice(1).join(' ');
  const removed = await removeAgent({ name: 'pipe' });

  if (installedAgent() === 'stock') {
    const outcome = removed ? "Removed pcp-pipe's files." : 'pcp-pipe is not installed.';
    return [outcome, `pmcd still runs the stock pipe agent. To remove that: ${stockScript('Remove')}`];
  }
  if (!removed) return ['pcp-pipe is not installed.'];
  const kept = [
    join(agentFolder('pipe'), 'pipe.conf'),
    join(pcpSetting('PCP_SYSCONF_DIR'), 'pipe.conf.d'),
    join(pcpSetting('PCP_VAR_DIR'), 'pipe'),
  ];
  return [
    `Removed the pipe agent${flags ? ` (its flags were ${flags})` : ''}.`,
    ...kept.filter((path) => existsSync(path)).map((path) => `Kept ${path}`),
    // It is not brought back unasked, as it would open commands that our access rules close.
    ...(existsSync(join(agentFolder('pipe'), 'Install'))
      ? [`To go back to the stock agent: ${stockScript('Install')}`]
      : []),
  ];
}
