// The shell stage runs between setpriv and the command, as the command's user. It sets up what needs no privilege,
// checks what the programs before it did, and says on descriptor 3 that the command is next or which step failed.
import type { Command, Invocation } from '../config/command.js';
import type { Exit } from '../os/spawn.js';
import { maskOf, type Capability } from '../os/capabilities.js';
import { failedToStart, type Ending } from './ending.js';

const REPORTS = {
  ready: 'R',
  noCapabilities: 'C',
  noNice: 'N',
  noFolder: 'D',
  noProgram: 'P',
  notExecutable: 'X',
  noCpuLimit: 'T',
  noMemoryLimit: 'M',
} as const;

const SYNTAX_ERROR_STATUS = 2;

const orFail = (step: keyof typeof REPORTS): string => `|| { printf ${REPORTS[step]} >&3; exit 1; }`;

/**
 * The stage's words, and the variables to start it with. The command's own travel under inert names, so `LD_PRELOAD`
 * and its like never reach a privileged process, and no value shows in `ps` or is parsed as code.
 */
export function stageFor(
  command: Command,
  { argv, env }: Invocation,
): { argv: string[]; env: Record<string, string> } {
  if (command.action.kind === 'classic') {
    // It has nothing to apply, so its own shell can be the stage, which saves an exec. Its lines keep their numbers.
    const script = `umask 022; printf ${REPORTS.ready} >&3; exec 3>&-; ${argv.at(-1)}`;
    return { argv: argv.with(-1, script), env: {} };
  }
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const carried = Object.fromEntries(settings.map((setting, index) => [`PCP_PIPE_${index}`, setting]));
  const folder = command.cwd === undefined ? [] : [command.cwd];
  const script = stageScript(command, Object.keys(carried));
  return { argv: ['/bin/sh', '-c', script, 'pcp-pipe', ...folder, ...argv], env: carried };
}

function stageScript({ capabilities, limits = {}, cwd }: Command, carriers: readonly string[]): string {
  const { memory, cpu, nice } = limits;
  return [
    'umask 022',
    capabilities && checkCapabilities(capabilities),
    // nice only warns when it is refused.
    nice !== undefined && `[ "$(nice)" = ${nice} ] ${orFail('noNice')}`,
    cwd !== undefined && `cd -- "$1" 2>/dev/null ${orFail('noFolder')}; shift; unset OLDPWD`,
    ...carriers.map((carrier) => `export "$${carrier}"; unset ${carrier}`),
    `command -v -- "$1" >/dev/null ${orFail('noProgram')}`,
    `case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ${orFail('notExecutable')} ;; esac`,
    // The soft limit sends SIGXCPU. The hard one kills a program that ignores that.
    cpu !== undefined && `ulimit -t ${cpu + 1} && ulimit -S -t ${cpu} ${orFail('noCpuLimit')}`,
    memory !== undefined && `ulimit -d ${Math.floor(memory / 1024)} ${orFail('noMemoryLimit')}`,
    `printf ${REPORTS.ready} >&3`,
    'exec "$@" 3>&-',
  ]
    .filter(Boolean)
    .join('\n');
}

/** setpriv says nothing when the kernel refuses it an ambient capability. */
function checkCapabilities(capabilities: readonly Capability[]): string {
  const mask = maskOf(capabilities).toString(16).padStart(16, '0');
  return [
    'found=',
    `while read -r key value; do case $key$value in CapPrm:${mask}|CapEff:${mask}|NoNewPrivs:1) found=x$found ;; esac`,
    'done </proc/self/status',
    `[ "$found" = xxx ] ${orFail('noCapabilities')}`,
  ].join('\n');
}

/** Why the command never ran, given the stage's report. Undefined if it did. */
export function stageFailure(
  report: string,
  exit: Exit,
  command: Command,
  { argv }: Invocation,
): Ending | undefined {
  const { user, cwd, limits, action } = command;
  switch (report) {
    case REPORTS.ready:
      return undefined;
    case REPORTS.noCapabilities:
      return failedToStart('its capabilities could not be applied');
    case REPORTS.noNice:
      return failedToStart(`its nice of ${limits?.nice} could not be applied`);
    case REPORTS.noCpuLimit:
      return failedToStart('its CPU limit could not be applied');
    case REPORTS.noMemoryLimit:
      return failedToStart('its memory limit could not be applied');
    case REPORTS.noFolder:
      return failedToStart(`user ${user} cannot enter ${cwd}`);
    case REPORTS.noProgram:
      return failedToStart(`the program ${argv[0]} was not found`, 127);
    case REPORTS.notExecutable:
      return failedToStart(`user ${user} cannot execute ${argv[0]}`, 126);
  }
  // A shell runs none of a line that it cannot parse, the report included. setpriv never exits with this status.
  if (action.kind === 'classic' && 'code' in exit && exit.code === SYNTAX_ERROR_STATUS) return undefined;
  return failedToStart(`no process could be set up for user ${user}`);
}
