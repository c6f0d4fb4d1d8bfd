import { Option, type Command } from 'commander';
import type { ImportOptions } from './importing/options.js';

const EXAMPLES = `
The command needs a "time" key, which says where each line's time is.

Examples:
  pcp-pipe import web --input access.log.2.gz access.log.1 access.log --archive may/web
  pcp-pipe import sshd -c draft.yaml --input auth.log --archive auth --timezone Europe/Paris --year 2024
  xzcat access.log.xz | pcp-pipe import web --input - --archive web --interval 1m`;

export function register(program: Command): void {
  program
    .command('import')
    .description("turn an old log into a PCP archive, at the log's own times")
    .argument('<name>', 'a command that has metrics')
    .option('-c, --config <path>', "a file or folder to use instead of the agent's")
    .requiredOption('--input <files...>', 'plain or gzip logs, the oldest first; - for stdin')
    .requiredOption('--archive <base>', 'the archive to create')
    .option('--interval <time>', 'the time between samples (default: 10s)')
    .option('--gap <time>', 'a longer silence is missing data, and gets a mark (default: 30m)')
    .option('--reorder <time>', 'how far out of order a line may be (default: 2m)')
    .option('--timezone <zone>', "for times with no offset, such as UTC or Asia/Tokyo (default: this host's)")
    .option('--year <year>', 'the year of the first line, for times with none (default: the latest possible)')
    .option('--hostname <name>', 'the host that the log is from (default: this one)')
    .addOption(
      new Option('--archive-version <n>', 'use 2 for PCP before 6.0').choices(['2', '3']).default('3'),
    )
    .option('--json', 'print the summary as JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, options: ImportOptions) => {
      const { importLogs } = await import('./importing/import-logs.js');
      await importLogs(name, options);
    });
}
