import type { Command } from 'commander';
import { explainDecision, type Decision } from '../access/decision.js';
import { formatRule } from '../access/rule.js';
import { didYouMean, formatProblem, isError } from '../config/problem.js';
import { printable } from '../model/text.js';

const EXAMPLES = `
Decides as an agent that started now would. Exits 0 if the user may, and 1 if not.

Examples:
  pcp-pipe can jane disk_io
  pcp-pipe can jane disk_io -c draft.yaml`;

interface Options {
  readonly config?: string;
  readonly json?: true;
}

export function register(program: Command): void {
  program
    .command('can')
    .description('say whether a user may run a command, and which rule decides')
    .argument('<user>', 'an account name or a uid')
    .argument('<name>', 'the command')
    .option('-c, --config <path>', "a file or folder to read in place of the agent's")
    .option('--json', 'print JSON')
    .addHelpText('after', EXAMPLES)
    .action(can);
}

async function can(user: string, name: string, { config, json }: Options): Promise<void> {
  const { loadWholeConfiguration } = await import('../config/check.js');
  const { authorize } = await import('../agent/store/authorize.js');
  const { findUser, findUserById } = await import('../os/accounts.js');

  const configuration = await loadWholeConfiguration(config);
  for (const problem of configuration.problems.filter(isError))
    process.stderr.write(`${formatProblem(problem)}\n`);
  const account =
    (await findUser(user)) ?? (/^\d{1,9}$/.test(user) ? await findUserById(Number(user)) : undefined);
  if (!account) throw new Error(`no user is named "${user}"`);

  const decision = await authorize(configuration, account, name);
  if (decision.because === 'unknown-command') {
    const hint = didYouMean(name, configuration.commands.keys()) ?? '"pcp-pipe check" lists them';
    throw new Error(`no command is named "${name}"; ${hint}`);
  }
  const verdict = printable(`${user} ${decision.allowed ? 'may' : 'may not'} run ${name}`);
  const report = json
    ? JSON.stringify(toJson(user, name, decision))
    : `${verdict}: ${explainDecision(decision)}`;
  process.stdout.write(`${report}\n`);
  process.exitCode = decision.allowed ? 0 : 1;
}

function toJson(user: string, command: string, decision: Decision): object {
  const { allowed, because, rule } = decision;
  const deciding = rule ? { text: formatRule(rule), ...rule.at } : null;
  return { user, command, allowed, because, rule: deciding, message: explainDecision(decision) };
}
