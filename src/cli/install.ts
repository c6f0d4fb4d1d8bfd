import type { Command } from 'commander';

const EXAMPLES = `
It checks the configuration first, and puts everything back if the agent does not answer.

Examples:
  sudo pcp-pipe install
  sudo pcp-pipe install --no-questions`;

export function register(program: Command): void {
  program
    .command('install')
    .description("put the agent into this host's pmcd, or upgrade it")
    .option('--no-questions', 'do not ask for log files and commands, even on a terminal')
    .option('--json', 'print JSON, and ask nothing')
    .addHelpText('after', EXAMPLES)
    .action(async ({ questions, json }: { questions: boolean; json?: boolean }) => {
      checkMachine();
      const { installPipeAgent } = await import('./installing/install-pipe.js');
      const { formatReport } = await import('./installing/report.js');
      const report = await installPipeAgent(
        questions && !json && process.stdin.isTTY && process.stdout.isTTY,
      );
      console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
    });
}

/** The agent lays out the C library's structures as 64-bit Linux does. This comes before anything loads that library. */
function checkMachine(): void {
  if (/64|s390x/.test(process.arch)) return;
  throw new Error(`the agent needs a 64-bit machine and a 64-bit Node, but this Node is for ${process.arch}`);
}
