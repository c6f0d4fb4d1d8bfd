// A running pmcd has given up root, so it has its `root` agent start the others. That can be turned off.
import { readFileSync } from 'node:fs';
import { pcpSetting } from '../os/pcp-conf.js';
import { processesOf } from './agent-switch.js';
import type { AgentEntry } from './pmcd-conf.js';
import { idsOf } from './processes.js';

/** Comes before any change, since an upgrade could not even put the old agent back as root. */
export function checkRootAgent(pmcd: number): void {
  if (idsOf(pmcd).uid === process.geteuid?.()) return;
  if (!readFileSync(`/proc/${pmcd}/environ`, 'utf8').split('\0').includes('PMCD_ROOT_AGENT=0')) return;
  throw new Error(
    `pmcd runs with PMCD_ROOT_AGENT=0, so it cannot start an agent as root\n${rootAgentAdvice()}`,
  );
}

/** Throws unless the running agent has this uid. */
export function checkAgentUid(pmcd: number, entry: AgentEntry, wanted: number): void {
  const uid = processesOf(pmcd, entry)
    .map(({ pid }) => idsOf(pid).uid)
    .find((uid) => uid !== wanted);
  if (uid === undefined) return;
  throw new Error(`pmcd started the ${entry.name} agent as uid ${uid}, not ${wanted}\n${rootAgentAdvice()}`);
}

const rootAgentAdvice = (): string =>
  `Keep the root agent in pmcd.conf, set PMCD_ROOT_AGENT=1 in ${pcpSetting('PCP_SYSCONFIG_DIR')}/pmcd, and restart pmcd.`;
