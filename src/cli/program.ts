import { createCommand, type Command } from 'commander';
import { packageVersion } from '../os/package-info.js';

const SUBCOMMANDS: Record<string, () => Promise<{ register: (program: Command) => void }>> = {
  list: () => import('./list.js'),
  status: () => import('./status.js'),
  watch: () => import('./watch.js'),
  run: () => import('./run.js'),
  replay: () => import('./replay.js'),
  init: () => import('./init.js'),
  check: () => import('./check.js'),
  can: () => import('./can.js'),
  try: () => import('./try.js'),
  import: () => import('./import.js'),
  install: () => import('./install.js'),
  remove: () => import('./remove.js'),
};

const EXAMPLES = `
Examples:
  pcp-pipe list                   what can I run here?
  pcp-pipe run disk_io dm-0 5     run a command through the agent
  pcp-pipe init /var/log/app.log  print rules that turn a log into metrics
  pcp-pipe check -c draft.yaml    find problems, and see who may run what
  pcp-pipe run --help             more on one subcommand`;

/** Loads only the subcommand that `wanted` names, so that it starts quickly; or all, if it names none. */
export async function buildProgram(wanted?: string): Promise<Command> {
  const program = createCommand('pcp-pipe')
    .description('Turn what commands print into Performance Co-Pilot events and metrics.')
    .version(packageVersion())
    .helpOption('--help', 'show this help')
    .addHelpText('after', EXAMPLES)
    .enablePositionalOptions();
  const all = Object.entries(SUBCOMMANDS);
  const named = all.filter(([name]) => name === wanted);
  for (const [, load] of named.length > 0 ? named : all) (await load()).register(program);
  return program;
}
