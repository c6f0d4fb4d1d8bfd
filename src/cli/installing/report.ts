import { basename, dirname } from 'node:path';
import type { Deployed } from '../../install/deploy.js';
import { agentFolder } from '../../install/status.js';
import { printable } from '../../model/text.js';
import { pcpSetting } from '../../os/pcp-conf.js';

/** What `install --json` prints. */
export interface Report extends Deployed {
  readonly version: string;
  readonly replaced: keyof typeof OUTCOMES;
  readonly configPath: string;
  /** Who may run each command, in words. */
  readonly access: readonly string[];
}

const OUTCOMES = { none: 'Installed', ours: 'Upgraded to', stock: 'Replaced the stock pipe agent with' };

export function formatReport(report: Report): string {
  const state =
    report.metrics > 0
      ? `The agent answers, with ${report.metrics} metrics.`
      : 'pmcd is not running; the agent will start with it.';
  const lines = [
    ...(report.startedPmcd ? ['pmcd was not running, so it was started.'] : []),
    `${OUTCOMES[report.replaced]} pcp-pipe ${report.version}. ${state}`,
    ...describeTaken(report),
    '',
    ...describeAccess(report),
  ];
  return lines.map(printable).join('\n');
}

function describeTaken({ taken }: Report): string[] {
  const folder = agentFolder('pipe');
  const stock = taken.filter((path) => dirname(path) === folder).map((path) => basename(path));
  const subcommand = taken.find((path) => dirname(path) === pcpSetting('PCP_BINADM_DIR'));
  return [
    ...(stock.length > 0
      ? [
          `In ${folder}, these still mean the stock agent: ${stock.join(', ')}. Ours are in ${folder}/runtime.`,
        ]
      : []),
    ...(subcommand ? [`${subcommand} was there already, so "pcp pipe" still runs that.`] : []),
  ];
}

function describeAccess({ access, configPath }: Report): string[] {
  if (access.length === 0)
    return [`There are no commands yet. Add them to ${configPath}; the agent reloads by itself.`];
  return ['Who may run what:', ...access.map((line) => `  ${line}`), '', 'Next: pcp pipe list'];
}
