#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../model/errors.js';
import { printable } from '../model/text.js';
import { packageVersion } from '../os/package-info.js';

const SUBCOMMANDS = ['list', 'run', 'replay', 'check', 'can', 'try', 'import', 'install', 'remove'];

const program = new Command('pcp-pipe')
  .description('Turn what commands print into Performance Co-Pilot events and metrics.')
  .version(packageVersion())
  .helpOption('--help', 'show this help')
  .enablePositionalOptions();

// Only the subcommand in use is loaded, so that `run` starts quickly.
const named = SUBCOMMANDS.filter((name) => name === process.argv[2]);
for (const name of named.length > 0 ? named : SUBCOMMANDS) {
  const { register } = (await import(`./${name}.js`)) as { register: (program: Command) => void };
  register(program);
}

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`pcp-pipe: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
  process.exitCode = 1;
}
