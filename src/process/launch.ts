import { getPriority } from 'node:os';
import type { Command, Invocation } from '../config/command.js';
import type { Account } from '../os/accounts.js';
import type { Program } from '../os/spawn.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import { setprivPrefix, systemProgram } from './privileges.js';
import { stageFor } from './stage.js';

/**
 * How to start a command, as programs that each exec the next: `nice` while root may still raise a priority, `setpriv`
 * to drop to the account, then the shell stage. Throws if the account or its capabilities are out of reach.
 */
export function launchPlan(
  command: Command,
  invocation: Invocation,
  account: Account,
): Omit<Program, 'descriptors'> {
  const stage = stageFor(command, invocation);
  const { name, home, shell } = account;
  return {
    argv: [
      ...nicePrefix(command.limits?.nice),
      ...setprivPrefix(account, command.capabilities),
      ...stage.argv,
    ],
    env: {
      PATH: SYSTEM_PATH,
      HOME: home,
      USER: name,
      LOGNAME: name,
      SHELL: shell || '/bin/sh',
      ...stage.env,
    },
  };
}

function nicePrefix(nice: number | undefined): string[] {
  return nice === undefined ? [] : [systemProgram('nice', 'coreutils'), '-n', String(nice - getPriority())];
}
