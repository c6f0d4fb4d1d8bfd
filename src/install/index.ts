import { fileURLToPath } from 'node:url';
import { Changes } from './changes.js';
import { deploy, withdraw } from './deploy.js';

export interface InstallOptions {
  /** The agent's name, which is also the first part of its metrics' names. */
  readonly name: string;
  /** From 1 to 510, and no other agent's. */
  readonly domain: number;
  /** The JavaScript file that serves the agent. Its npm package is copied, with all that it depends on. */
  readonly entry: string | URL;
  /** Arguments for the agent, after `-d DOMAIN`. pmcd cannot pass one that holds a space. */
  readonly args?: readonly string[];
}

/**
 * Installs or upgrades an agent in this host's pmcd, which takes root. Resolves once the agent answers;
 * otherwise puts back what was there, and rejects.
 */
export async function installAgent({ name, domain, entry, args = [] }: InstallOptions): Promise<void> {
  await Changes.apply((changes) =>
    deploy(changes, {
      name,
      domain,
      entry: entry instanceof URL || entry.startsWith('file:') ? fileURLToPath(entry) : entry,
      args: ['-d', String(domain), ...args],
      forEveryone: false,
      scripts: (paths) => ({ [`pmda${name}`]: [paths.node, paths.entry] }),
      links: {},
    }),
  );
}

/** Stops and removes an agent that `installAgent` installed. Resolves to false if there is none. */
export function removeAgent({ name }: Pick<InstallOptions, 'name'>): Promise<boolean> {
  return withdraw(name);
}
