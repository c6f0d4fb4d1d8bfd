import type { Command } from 'commander';
import { confinementOf } from '../config/confinement.js';
import { formatProblem, isError, warningAt, type Problem } from '../config/problem.js';
import { installedAgent } from '../install/status.js';
import { pcpSetting } from '../os/pcp-conf.js';

const EXAMPLES = `
Exits 1 if there is an error, and 0 if there are only warnings.

Examples:
  pcp-pipe check                    the files that the agent reads
  pcp-pipe check -c draft.yaml      a file, before it is deployed`;

interface Options {
  readonly config?: string;
  readonly json?: true;
}

export function register(program: Command): void {
  program
    .command('check')
    .description('report every problem in the configuration, then who may run what')
    .option('-c, --config <path>', "a file or folder to read in place of the agent's")
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(check);
}

async function check({ config, json }: Options): Promise<void> {
  const { checkConfiguration } = await import('../config/check.js');
  const { whoMayRun, whoMayRunWhat } = await import('../config/permissions.js');
  const { followWarnings } = await import('../follow/path-warnings.js');
  const { unreadableLogWarnings } = await import('./checking/unreadable-logs.js');
  const { configuration, problems: inFiles } = await checkConfiguration(config, async (commands) => [
    ...commands.flatMap(followWarnings),
    ...(await unreadableLogWarnings(commands)),
  ]);
  const problems = [...inFiles, ...stockAgentWarning()];
  const errors = problems.filter(isError).length;
  process.exitCode = errors > 0 ? 1 : 0;

  if (json) {
    const report = {
      ok: errors === 0,
      problems: problems.map(({ at, ...problem }) => ({ ...at, ...problem })),
      commands: [...configuration.commands.values()].map((command) => {
        const { name, user, at } = command;
        return { name, user, ...at, who: whoMayRun(configuration, command), ...confinementOf(command) };
      }),
    };
    process.stdout.write(`${JSON.stringify(report)}\n`);
    return;
  }
  const permissions = whoMayRunWhat(configuration).map((line) => `  ${line}`);
  const counts = { command: permissions.length, error: errors, warning: problems.length - errors };
  const sections = [
    problems.map(formatProblem),
    permissions.length > 0 ? ['Who may run what:', ...permissions] : [],
    [
      Object.entries(counts)
        .map(([noun, count]) => `${count} ${noun}${count === 1 ? '' : 's'}`)
        .join(', '),
    ],
  ];
  process.stdout.write(
    `${sections
      .map((lines) => lines.join('\n'))
      .filter(Boolean)
      .join('\n\n')}\n`,
  );
}

function stockAgentWarning(): Problem[] {
  try {
    if (installedAgent() !== 'stock') return [];
    const at = { file: pcpSetting('PCP_PMCDCONF_PATH'), line: 0 };
    const message = 'pmcd runs the stock pipe agent, which knows no YAML and decides access differently';
    return [warningAt(at, message, 'run "pcp-pipe install" as root')];
  } catch {
    // A draft can be checked on a machine without PCP.
    return [];
  }
}
