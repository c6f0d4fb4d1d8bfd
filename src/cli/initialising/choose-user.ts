import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { findUser, findUserById, type Account } from '../../os/accounts.js';
import { unreadableBy } from '../../process/readable.js';

/** Each costs a process. */
const MAX_ACCOUNTS_TRIED = 200;

export async function callerName(): Promise<string> {
  const uid = process.geteuid?.() ?? 0;
  const account = await findUserById(uid);
  if (!account) throw new Error(`your user id, ${uid}, has no name for the rules to give as user`);
  return account.name;
}

/** The account with the least rights that can read all of the files. Undefined if none can, not even root. */
export async function chooseReader(paths: readonly string[]): Promise<string | undefined> {
  // Only root can ask the kernel about another account.
  if (process.geteuid?.() !== 0) return paths.every(isPublic) ? 'nobody' : callerName();
  for await (const account of candidatesFor(paths)) {
    if (account && (await unreadableBy(account, paths)).length === 0) return account.name;
  }
  return undefined;
}

function isPublic(path: string): boolean {
  const isOpen = (folder: string): boolean =>
    (statSync(folder).mode & 0o001) !== 0 && (folder === '/' || isOpen(dirname(folder)));
  return (statSync(path).mode & 0o004) !== 0 && isOpen(dirname(path)) && isOpen(dirname(realpathSync(path)));
}

/** After the owner come local accounts, which a group or an ACL may let in: those of services before those of people. */
async function* candidatesFor(paths: readonly string[]): AsyncGenerator<Account | undefined> {
  yield await findUser('nobody');
  const owners = paths.map((path) => statSync(path).uid);
  const local = readFileSync('/etc/passwd', 'utf8')
    .split('\n')
    .map((entry) => Number(entry.split(':')[2]) || 0)
    .sort((a, b) => a - b);
  const others = [...new Set([...owners, ...local])].filter((uid) => uid > 0).slice(0, MAX_ACCOUNTS_TRIED);
  for (const uid of [...others, 0]) yield await findUserById(uid);
}
