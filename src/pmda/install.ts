// The installer is loaded on first use, since a running agent never needs it.
import type { InstallOptions } from '../install/index.js';

/**
 * Installs or upgrades an agent in this host's pmcd, which takes root. Resolves once the agent answers;
 * otherwise puts back what was there, and rejects.
 */
export async function installAgent(options: InstallOptions): Promise<void> {
  await (await import('../install/index.js')).installAgent(options);
}

/** Stops and removes an agent that `installAgent` installed. Resolves to false if there is none. */
export async function removeAgent(options: Pick<InstallOptions, 'name'>): Promise<boolean> {
  return (await import('../install/index.js')).removeAgent(options);
}
