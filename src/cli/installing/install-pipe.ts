import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { checkConfiguration, whoMayRunWhat } from '../../config/check.js';
import type { Configuration } from '../../config/configuration.js';
import { formatProblem, isError, type Problem } from '../../config/problem.js';
import { Changes } from '../../install/changes.js';
import { checkRights, deploy } from '../../install/deploy.js';
import { agentFolder, installedAgent } from '../../install/status.js';
import { PACKAGE_ROOT, packageVersion } from '../../os/package-info.js';
import { pcpSetting } from '../../os/pcp-conf.js';
import { followWarnings } from '../../follow/path-warnings.js';
import { namedConfigPath, planDeployment } from './plan.js';
import { askForCommands } from './questions.js';
import type { Report } from './report.js';

export async function installPipeAgent(interactive: boolean): Promise<Report> {
  checkRights();
  const replaced = installedAgent();
  const plan = planDeployment();
  const named = namedConfigPath(plan);
  const configPath = named ?? join(pcpSetting('PCP_SYSCONF_DIR'), 'pipe.conf.d');
  const existing = await checkOrThrow(named);

  // An agent whose -c names one file would not read a new one.
  const asking = interactive && !statSync(configPath, { throwIfNoEntry: false })?.isFile();
  const files = asking
    ? await askForCommands(configPath, existing.configuration.commands.keys())
    : new Map<string, string>();

  const { checked, deployed } = await Changes.apply(async (changes) => {
    changes.makeFolder(configPath);
    for (const [path, text] of files) changes.createFile(path, text);
    addSampleConfig(changes);
    const checked = await checkOrThrow(named);
    return { checked, deployed: await deploy(changes, plan) };
  });

  for (const problem of checked.problems) console.error(formatProblem(problem));
  const access = whoMayRunWhat(checked.configuration);
  return { version: packageVersion(), replaced, ...deployed, configPath, access };
}

async function checkOrThrow(path?: string): Promise<{ configuration: Configuration; problems: Problem[] }> {
  const checked = await checkConfiguration(path, (commands) =>
    Promise.resolve(commands.flatMap(followWarnings)),
  );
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
