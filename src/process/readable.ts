import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Account } from '../os/accounts.js';
import { setprivPrefix } from './privileges.js';

// So many of the longest paths fit in a program's arguments.
const PATHS_AT_ONCE = 250;
const TIME_LIMIT_MS = 10_000;
const SCRIPT = 'for path do if [ -r "$path" ]; then printf y; else printf n; fi; done';

/**
 * Those of the paths that `account` cannot read when it has no capability, which is how a log is followed. It asks the
 * kernel as that account, so ACLs, the folders above and an NFS server all have their say. Nothing is opened.
 * Rejects if it cannot ask: only root can for another account.
 */
export async function unreadableBy(account: Account, paths: readonly string[]): Promise<string[]> {
  const [setpriv = '', ...words] = [...setprivPrefix(account, []), '/bin/sh', '-c', SCRIPT, 'sh'];
  const options = { env: {}, timeout: TIME_LIMIT_MS, killSignal: 'SIGKILL' } as const;
  let answers = '';
  for (let first = 0; first < paths.length; first += PATHS_AT_ONCE) {
    const asking = promisify(execFile)(
      setpriv,
      [...words, ...paths.slice(first, first + PATHS_AT_ONCE)],
      options,
    );
    // Node's own message would list every path.
    const { stdout } = await asking.catch(({ stderr }: { stderr?: string }) => {
      throw new Error(stderr?.trim() || 'no answer came');
    });
    answers += stdout;
  }
  return paths.filter((_path, index) => answers[index] !== 'y');
}
