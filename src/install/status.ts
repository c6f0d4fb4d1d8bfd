import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pcpSetting } from '../os/pcp-conf.js';
import { agentEntries, type AgentEntry } from './pmcd-conf.js';

/** False when the environment points PCP at a private tree. */
export const isSystemPcp = (): boolean =>
  (process.env.PCP_CONF ?? '/etc/pcp.conf') === '/etc/pcp.conf' && !process.env.PCP_DIR;

export const agentFolder = (name: string): string => join(pcpSetting('PCP_PMDAS_DIR'), name);

/** Holds all that an installed agent needs to run. No distribution's package uses this name. */
export const runtimeFolder = (name: string): string => join(agentFolder(name), 'runtime');

export const launcherPath = (name: string): string => join(runtimeFolder(name), `pmda${name}`);

export const readPmcdConf = (): string => readFileSync(pcpSetting('PCP_PMCDCONF_PATH'), 'utf8');

/** The agent's line in this host's pmcd.conf. */
export function configuredAgent(name: string): AgentEntry | undefined {
  if (!existsSync(pcpSetting('PCP_PMCDCONF_PATH'))) return undefined;
  return agentEntries(readPmcdConf()).find((entry) => entry.name === name);
}

/** Whose agent pmcd is set to run under this name. */
export function installedAgent(name = 'pipe'): 'ours' | 'stock' | 'none' {
  const entry = configuredAgent(name);
  if (!entry) return 'none';
  return entry.command[0] === launcherPath(name) ? 'ours' : 'stock';
}
