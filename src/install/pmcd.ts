import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connectPmcd, type PmcdClient } from '../client/connection.js';
import { PM_ERR, PcpError, messageOf } from '../model/errors.js';
import { MAX_DOMAIN, domainOf } from '../model/ids.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import { decodeValue } from '../wire/decode-values.js';
import type { Changes } from './changes.js';
import { listProcesses, readProcess } from './processes.js';
import { isSystemPcp } from './status.js';
import { runTool } from './tool.js';
import { waitUntil } from './wait.js';

const PATIENCE_SECONDS = 60;

async function ask<Answer>(question: (pmcd: PmcdClient) => Promise<Answer>): Promise<Answer> {
  const pmcd = await connectPmcd();
  return question(pmcd).finally(() => pmcd.close());
}

function readNumber(metric: string): Promise<number> {
  return ask(async (pmcd) => {
    const [pmid = 0] = await pmcd.lookup([metric]);
    const { type } = await pmcd.descriptor(pmid);
    const { sets } = await pmcd.fetch([pmid]);
    const [first] = sets[0]?.values ?? [];
    if (!first) throw new Error(`pmcd gives no value for ${metric}`);
    return Number(decodeValue(type, first.value));
  });
}

/** The pid of this host's pmcd, or undefined if it is down. */
export async function findPmcd(): Promise<number | undefined> {
  const pid = await readNumber('pmcd.pid').catch((cause: unknown) => {
    // PCP's start script kills any pmcd that it finds, so one that merely does not answer is not down.
    const other = listProcesses().find(({ name }) => name === 'pmcd');
    if (!other) return undefined;
    const advice = 'stop it, or set PMCD_SOCKET to its socket';
    throw new Error(`${messageOf(cause)}\nProcess ${other.pid} is a pmcd: ${advice}`, { cause });
  });
  // pmcd runs unprivileged, and its word alone must not aim root's signals.
  if (pid === undefined || readProcess(pid)?.name === 'pmcd') return pid;
  throw new Error(`pmcd says that it is process ${pid}, which is no pmcd here; is it in a container?`);
}

export async function startPmcd(changes: Changes): Promise<number> {
  controlService('start');
  changes.onUndo(() => controlService('stop'));
  return readNumber('pmcd.pid');
}

function controlService(action: 'start' | 'stop'): void {
  const settings = Object.entries(process.env).filter(([name]) => /^(PCP|PMCD)_/.test(name));
  const service =
    isSystemPcp() && existsSync('/run/systemd/system')
      ? ['systemctl', action, 'pmcd']
      : [join(pcpSetting('PCP_RC_DIR'), 'pmcd'), action];
  // pmcd must inherit neither the operator's environment and umask nor our pipes, which would never close.
  const script =
    'umask 022; log=$(mktemp); setsid -w "$@" >"$log" 2>&1; status=$?; cat "$log"; rm "$log"; exit $status';
  runTool('sh', ['-c', script, 'sh', ...service], { ...Object.fromEntries(settings), PATH: SYSTEM_PATH });
}

/**
 * Has pmcd reread its files, and waits until it has. This also starts a dead agent at once, where pmcd by
 * itself would restart one only once a minute.
 */
export async function reloadPmcd(pid: number): Promise<void> {
  const before = await readNumber('pmcd.sighups');
  process.kill(pid, 'SIGHUP');
  // A request that meets the reload may fail or time out.
  const reloaded = async (): Promise<boolean> =>
    (await readNumber('pmcd.sighups').catch(() => before)) > before;
  if (!(await waitUntil(PATIENCE_SECONDS, reloaded)))
    throw new Error('pmcd did not reread its configuration');
}

/** How many metrics an agent has, and the domain of their ids. Rejects unless it answers. */
export function surveyAgent(name: string): Promise<{ metrics: number; domain: number }> {
  return ask(async (pmcd) => {
    const names = await pmcd.traverse(name);
    const [pmid = 0] = await pmcd.lookup(names.slice(0, 1));
    const domain = domainOf(pmid);
    // A dynamic root is listed by itself while its agent is down.
    if (domain > MAX_DOMAIN) throw new PcpError(PM_ERR.NOAGENT);
    return { metrics: names.length, domain };
  });
}
