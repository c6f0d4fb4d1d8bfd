import { fileURLToPath } from 'node:url';
import { warnOfUnknownOptions } from '../model/options.js';
import type { Account } from '../os/accounts.js';
import { Changes } from './changes.js';
import { checkRights, deploy, withdraw } from './deploy.js';
import { asAccount, launcher, openLog } from './launcher.js';

export interface InstallOptions {
  /** The agent's name, which is also the first part of its metrics' names. */
  readonly name: string;
  /** From 1 to 510, and no other agent's. */
  readonly domain: number;
  /** The JavaScript file that serves the agent. Its npm package is copied, with all that it depends on. */
  readonly entry: string | URL;
  /** Arguments for the agent, after `-d DOMAIN`. pmcd cannot pass one that holds a space. */
  readonly args?: readonly string[];
  /** The account that the agent runs as. The default is root. */
  readonly user?: string;
}

const OPTIONS: readonly (keyof InstallOptions)[] = ['name', 'domain', 'entry', 'args', 'user'];

/**
 * Installs or upgrades an agent in this host's pmcd, which takes root. Resolves once the agent answers;
 * otherwise puts back what was there, and rejects.
 */
export async function installAgent(options: InstallOptions): Promise<void> {
  const { name, domain, entry, args = [], user } = options;
  warnOfUnknownOptions(`installAgent(${JSON.stringify(name)})`, options, OPTIONS);
  checkRights();
  const account = user === undefined ? undefined : await accountOf(user);
  const prefix = account ? asAccount(account) : [];
  await Changes.apply((changes) =>
    deploy(changes, {
      name,
      domain,
      entry: entry instanceof URL || entry.startsWith('file:') ? fileURLToPath(entry) : entry,
      args: ['-d', String(domain), ...args],
      readers: account && account.uid !== process.geteuid?.() ? account : 'none',
      scripts: (paths) => ({
        [`pmda${name}`]: launcher([...prefix, paths.node, paths.entry], openLog(name)),
      }),
      links: {},
    }),
  );
}

async function accountOf(user: string): Promise<Account> {
  const { findUser } = await import('../os/accounts.js');
  const account = await findUser(String(user));
  if (!account) throw new Error(`no user is named ${JSON.stringify(user)}; add the account first`);
  return account;
}

/** Stops and removes an agent that `installAgent` installed. Resolves to false if there is none. */
export function removeAgent({ name }: Pick<InstallOptions, 'name'>): Promise<boolean> {
  return withdraw(name);
}
