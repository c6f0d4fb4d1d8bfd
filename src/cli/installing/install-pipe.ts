import { lstatSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checkConfiguration, whoMayRunWhat } from '../../config/check.js';
import type { Configuration } from '../../config/configuration.js';
import { formatProblem, isError, type Problem } from '../../config/problem.js';
import { Changes } from '../../install/changes.js';
import { checkRights, deploy, type Deployed } from '../../install/deploy.js';
import { agentFolder, installedAgent } from '../../install/status.js';
import { printable } from '../../model/text.js';
import { PACKAGE_ROOT, packageVersion } from '../../os/package-info.js';
import { pcpSetting } from '../../os/pcp-conf.js';
import { namedConfigPath, planDeployment } from './plan.js';
import { askForCommands } from './questions.js';

const OUTCOMES = { none: 'Installed', ours: 'Upgraded to', stock: 'Replaced the stock pipe agent with' };

export async function installPipeAgent(interactive: boolean): Promise<void> {
  checkRights();
  const before = installedAgent();
  const plan = planDeployment();
  const named = namedConfigPath(plan);
  const configHome = named ?? join(pcpSetting('PCP_SYSCONF_DIR'), 'pipe.conf.d');
  const existing = await checkOrThrow(named);

  // An agent whose -c names one file would not read a new one.
  const asking = interactive && !statSync(configHome, { throwIfNoEntry: false })?.isFile();
  const files = asking
    ? await askForCommands(configHome, existing.configuration.commands.keys())
    : new Map<string, string>();

  const { checked, deployed } = await Changes.apply(async (changes) => {
    changes.makeFolder(configHome);
    for (const [path, text] of files) changes.createFile(path, text);
    addSampleConfig(changes);
    const checked = await checkOrThrow(named);
    return { checked, deployed: await deploy(changes, plan) };
  });

  for (const problem of checked.problems) console.error(formatProblem(problem));
  const report = [
    ...(deployed.startedPmcd ? ['pmcd was not running, so it was started.'] : []),
    `${OUTCOMES[before]} pcp-pipe ${packageVersion()}. The agent answers, with ${deployed.metrics} metrics.`,
    ...describeTaken(deployed),
    '',
    ...describeCommands(checked.configuration, configHome),
  ];
  console.log(report.map(printable).join('\n'));
}

async function checkOrThrow(path?: string): Promise<{ configuration: Configuration; problems: Problem[] }> {
  const checked = await checkConfiguration(path);
  if (!checked.problems.some(isError)) return checked;
  throw new Error(
    ['the configuration has errors, so nothing was installed', ...checked.problems.map(formatProblem)].join(
      '\n',
    ),
  );
}

function addSampleConfig(changes: Changes): void {
  const path = join(agentFolder('pipe'), 'pipe.conf');
  if (lstatSync(path, { throwIfNoEntry: false })) return;
  changes.createFile(path, readFileSync(join(PACKAGE_ROOT, 'pipe.conf')));
}

function describeTaken({ taken }: Deployed): string[] {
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

function describeCommands(configuration: Configuration, configHome: string): string[] {
  const lines = whoMayRunWhat(configuration).map((line) => `  ${line}`);
  if (lines.length === 0)
    return [`There are no commands yet. Add them to ${configHome}; the agent reloads by itself.`];
  return ['Who may run what:', ...lines, '', 'Next: pcp pipe list'];
}
