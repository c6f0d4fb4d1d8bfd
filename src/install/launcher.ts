import { join } from 'node:path';
import type { Account } from '../os/accounts.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { shellQuote } from '../os/shell-quote.js';

/** One of the logs of pmcd and its agents. */
export const logPath = (name: string): string => join(pcpSetting('PCP_LOG_DIR'), 'pmcd', `${name}.log`);

/** A script that becomes this command, with its own arguments added, after any `setUp`. */
export const launcher = (command: readonly string[], setUp = ''): string =>
  `#!/bin/sh\n${setUp}exec ${command.map(shellQuote).join(' ')} "$@"\n`;

/**
 * Shell that sends stderr to a new log, and keeps the last one. User `pcp` can write the folder, so root writes only
 * to a plain file that it has just made. Failing that, stderr stays as it was.
 */
export const openLog = (name: string): string => `log=${shellQuote(logPath(name))}
mv -fT "$log" "$log.prev" 2>/dev/null
mask=$(umask); umask 077; set -C
command exec 3>"$log" && [ -f /proc/self/fd/3 ] && exec 2>>/proc/self/fd/3
exec 3>&-; umask "$mask"
`;

/** What goes before a command to run it as this account. */
export function asAccount({ name, uid, gid, home }: Account): string[] {
  const ids =
    uid === process.geteuid?.() ? [] : ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--init-groups'];
  return [...ids, '/usr/bin/env', `HOME=${home}`, `USER=${name}`, `LOGNAME=${name}`];
}
