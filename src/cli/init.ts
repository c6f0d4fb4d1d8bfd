import type { Command } from 'commander';

const EXAMPLES = `
It prints a YAML file, and on stderr what that makes of the sample. It writes no file.
A command runs as you, for at most 10 seconds.

Examples:
  pcp-pipe init /var/log/nginx/access.log >web.yaml
  pcp-pipe init --name shop '/var/log/shop/*.log'
  pcp-pipe init -- df -Pk
  pcp-pipe init -- vmstat 1`;

export function register(program: Command): void {
  program
    .command('init')
    .description('print rules that turn a log, or what a command prints, into metrics')
    .usage('[--name <name>] <file> | -- <command...>')
    .argument('<source...>', 'a plain or gzip file, a pattern for files, or -- and a command')
    .option('--name <name>', 'what to call it, if not after the file or program')
    .addHelpText('after', EXAMPLES)
    .action(async (words: string[], { name }: { name?: string }) => {
      // Commander does not say whether it saw the two dashes.
      const isCommand = program.args.at(-words.length - 1) === '--';
      const [path = '', ...others] = words;
      if (!isCommand && others.length > 0) {
        throw new Error('init takes one file. Put a pattern in quotes, or -- before a command');
      }
      const { initCommand, initFile } = await import('./initialising/initialise.js');
      const { yaml, report } = await (isCommand ? initCommand(words, { name }) : initFile(path, { name }));
      process.stdout.write(yaml);
      process.stderr.write(report);
    });
}
