import type { Command } from 'commander';
import type { TryOptions } from './trying/trial.js';

const EXAMPLES = `
Examples:
  pcp-pipe try web --input /var/log/nginx/access.log
  journalctl -t sshd | pcp-pipe try sshd -c draft.yaml --input -
  pcp-pipe try system --for 30s
  pcp-pipe try filesystems --json`;

export function register(program: Command): void {
  program
    .command('try')
    .description("show the metrics that a command's lines give, without pmcd")
    .argument('<name>', "a command; without metrics, its first records' fields are shown")
    .option('-c, --config <path>', "a file or folder to use instead of the agent's")
    .option('--input <file>', 'read this plain or gzip file, or - for stdin, instead of running the command')
    .option('--for <time>', 'how long to follow a file or run an always-on command', '10s')
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, options: TryOptions) => {
      const { tryCommand } = await import('./trying/trial.js');
      await tryCommand(name, options);
    });
}
