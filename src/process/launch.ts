import type { Command, Invocation } from '../config/command.js';
import type { Account } from '../os/accounts.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import type { Program } from '../os/spawn.js';
import { setprivPrefix } from './privileges.js';

/** The last stage says on descriptor 3 that it is about to run the command, or which step failed. */
export const STAGE_REPORTS = { ready: 'R', noFolder: 'D', noProgram: 'P', notExecutable: 'X' } as const;

/**
 * How to start a command: `setpriv` drops to the account, then a shell stage applies the folder and the
 * environment and execs it. Until then these travel under inert names, so `LD_PRELOAD` and its like never reach
 * a privileged process, and no value shows in `ps` or is parsed as code.
 */
export function launchPlan(
  command: Command,
  invocation: Invocation,
  account: Account,
): Omit<Program, 'descriptors'> {
  const settings = Object.entries(invocation.env).map(([name, value]) => `${name}=${value}`);
  const carried = Object.fromEntries(settings.map((setting, index) => [`PCP_PIPE_${index}`, setting]));
  const stage = stageScript(Object.keys(carried), command.cwd !== undefined);
  const folder = command.cwd === undefined ? [] : [command.cwd];
  const { name, home, shell } = account;
  return {
    argv: [...setprivPrefix(account), '/bin/sh', '-c', stage, 'pcp-pipe', ...folder, ...invocation.argv],
    env: { PATH: SYSTEM_PATH, HOME: home, USER: name, LOGNAME: name, SHELL: shell || '/bin/sh', ...carried },
  };
}

function stageScript(carriers: readonly string[], hasFolder: boolean): string {
  const { ready, noFolder, noProgram, notExecutable } = STAGE_REPORTS;
  const fail = (report: string): string => `{ printf ${report} >&3; exit 1; }`;
  return [
    'umask 022',
    ...(hasFolder ? [`cd -- "$1" 2>/dev/null || ${fail(noFolder)}`, 'shift', 'unset OLDPWD'] : []),
    ...carriers.map((carrier) => `export "$${carrier}"; unset ${carrier}`),
    `command -v -- "$1" >/dev/null || ${fail(noProgram)}`,
    `case $1 in */*) [ -f "$1" ] && [ -x "$1" ] || ${fail(notExecutable)} ;; esac`,
    `printf ${ready} >&3`,
    'exec "$@" 3>&-',
  ].join('\n');
}
