import { accessSync, constants, existsSync, readdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errnoOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { startAgent, stopAgent, writePmcdConf } from './agent-switch.js';
import { Changes } from './changes.js';
import { assignName, checkNamespace, domainsUnder, hasNamespace, lockNamespace } from './namespace.js';
import { agentEntries, withAgent, type AgentEntry } from './pmcd-conf.js';
import { findPmcd, reloadPmcd, startPmcd } from './pmcd.js';
import { checkAgentUid, checkRootAgent } from './root-agent.js';
import { adoptRuntime, draftRuntime, retireRuntime, type RuntimePlan } from './runtime.js';
import { agentFolder, installedAgent, launcherPath, readPmcdConf, runtimeFolder } from './status.js';

export interface Deployment extends RuntimePlan {
  readonly domain: number;
  /** The agent's arguments in pmcd.conf. */
  readonly args: readonly string[];
  /** The uid that it must run as, if it never changes its own. */
  readonly uid?: number;
}

export interface Deployed {
  /** 0 if pmcd was left down. */
  readonly metrics: number;
  readonly startedPmcd: boolean;
  /** Links that were not added, since something else has the name. */
  readonly taken: readonly string[];
}

export function checkRights(): void {
  const conf = pcpSetting('PCP_PMCDCONF_PATH');
  try {
    for (const path of [conf, dirname(conf)]) accessSync(path, constants.W_OK);
  } catch (cause) {
    if (errnoOf(cause) !== 'EACCES') throw cause;
    throw new Error(`only root can change ${conf}; run this again with sudo`, { cause });
  }
}

function checkName(name: string): void {
  if (!/^[a-z]\w*$/i.test(name))
    throw new Error(`"${name}" cannot name an agent: use a letter, then letters, digits or _`);
  if (name === 'pmcd' || name === 'root') throw new Error(`pmcd cannot work without its own ${name} agent`);
}

function checkEntry({ name, domain, command }: AgentEntry): void {
  checkName(name);
  if (!Number.isInteger(domain) || domain < 1 || domain > 510) {
    throw new Error(`a domain is a whole number from 1 to 510, not ${domain}`);
  }
  const unfit = command.find((word) => !/^[^\s"\\]+$/.test(word));
  if (unfit !== undefined) {
    throw new Error(
      `pmcd.conf cannot hold "${unfit}": pmcd passes on no empty word, and no space, quote or backslash`,
    );
  }
}

function checkClashes({ name, domain }: AgentEntry, conf: string): void {
  const named = domainsUnder(name);
  for (const other of agentEntries(conf).filter((entry) => entry.name !== name)) {
    if (other.domain === domain) throw new Error(`the ${other.name} agent already has domain ${domain}`);
    if (named.includes(other.domain))
      throw new Error(`the ${other.name} agent already has metrics named ${name}.*`);
  }
}

/** Puts an agent in place of any namesake, and returns once it answers, unless pmcd is down and is to stay so. */
export async function deploy(changes: Changes, plan: Deployment): Promise<Deployed> {
  const { name, domain } = plan;
  const entry = { name, domain, command: [launcherPath(name), ...plan.args] };
  checkEntry(entry);
  checkRights();
  const running = await findPmcd();
  // pmcd would not start on a broken namespace, nor say why.
  if (running === undefined && hasNamespace()) checkNamespace(undefined);
  const pmcd = running ?? (process.env.PCP_PIPE_NO_START === '1' ? undefined : await startPmcd(changes));
  await lockNamespace(changes);
  if (pmcd !== undefined) {
    checkRootAgent(pmcd);
    checkNamespace(pmcd);
  }
  const conf = readPmcdConf();
  checkClashes(entry, conf);
  const draft = draftRuntime(changes, plan);

  if (pmcd !== undefined) changes.onUndo(() => reloadPmcd(pmcd));
  await stopAgent(changes, pmcd, name);
  const taken = adoptRuntime(changes, plan, draft);
  assignName(changes, name, domain);
  if (pmcd === undefined) {
    writePmcdConf(changes, withAgent(conf, entry));
    return { metrics: 0, taken, startedPmcd: false };
  }
  const metrics = await startAgent(changes, pmcd, entry, withAgent(conf, entry));
  if (plan.uid !== undefined) checkAgentUid(pmcd, entry, plan.uid);
  return { metrics, taken, startedPmcd: running === undefined };
}

/** Undoes `deploy`. An agent that it did not put there stays. False if there was nothing to undo. */
export async function withdraw(name: string): Promise<boolean> {
  checkName(name);
  if (installedAgent(name) !== 'ours' && !existsSync(runtimeFolder(name))) return false;
  checkRights();
  await Changes.apply(async (changes) => {
    await lockNamespace(changes);
    if (installedAgent(name) === 'ours') {
      const pmcd = await findPmcd();
      if (hasNamespace()) checkNamespace(pmcd);
      if (pmcd !== undefined) changes.onUndo(() => reloadPmcd(pmcd));
      assignName(changes, name);
      await stopAgent(changes, pmcd, name);
    }
    retireRuntime(changes, name);
  });
  const folder = agentFolder(name);
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  return true;
}
