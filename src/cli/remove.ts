import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { agentFolder, configuredAgent, installedAgent } from '../install/status.js';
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
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(async ({ json }: { json?: boolean }) => {
      const { removeAgent } = await import('../install/index.js');
      const flags = configuredAgent('pipe')?.command.slice(1).join(' ');
      const removed = await removeAgent({ name: 'pipe' });
      const kept = keptPaths();
      const words = describe(removed, flags, kept).map(printable).join('\n');
      console.log(json ? JSON.stringify({ removed, kept }, null, 2) : words);
    });
}

function keptPaths(): string[] {
  return [
    join(agentFolder('pipe'), 'pipe.conf'),
    join(pcpSetting('PCP_SYSCONF_DIR'), 'pipe.conf.d'),
    join(pcpSetting('PCP_VAR_DIR'), 'pipe'),
  ].filter((path) => existsSync(path));
}

function describe(removed: boolean, flags: string | undefined, kept: readonly string[]): string[] {
  const stockScript = (name: string): string => `cd ${agentFolder('pipe')} && ./${name}`;
  if (installedAgent() === 'stock') {
    const outcome = removed ? "Removed pcp-pipe's files." : 'pcp-pipe is not installed.';
    return [outcome, `pmcd still runs the stock pipe agent. To remove that: ${stockScript('Remove')}`];
  }
  if (!removed) return ['pcp-pipe is not installed.'];
  const hasStock = existsSync(join(agentFolder('pipe'), 'Install'));
  return [
    `Removed the pipe agent${flags ? ` (its flags were ${flags})` : ''}.`,
    ...kept.map((path) => `Kept ${path}`),
    // It is not brought back unasked, as it would open commands that our access rules close.
    ...(hasStock ? [`To go back to the stock agent: ${stockScript('Install')}`] : []),
  ];
}
