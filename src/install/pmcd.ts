import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { connectPmcd, type PmcdClient } from '../client/connection.js';
import { PM_ERR, PcpError, messageOf } from '../model/errors.js';
import { MAX_DOMAIN, domainOf, packPmid } from '../model/ids.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { SYSTEM_PATH } from '../os/system-path.js';
import { decodeValue } from '../wire/decode-values.js';
import type { Changes } from './changes.js';
import { logPath } from './launcher.js';
import { isOutside, listProcesses, readProcess } from './processes.js';
import { isSystemPcp } from './status.js';
import { runTool } from './tool.js';
import { waitUntil } from './wait.js';

const PATIENCE_SECONDS = 60;
/** pmcd turns away one caller for each dead agent that it finds. */
const ASK_ATTEMPTS = 5;
/** By id, so that they can be read whatever state the namespace is in. */
const PMCD_PID = packPmid(2, { cluster: 0, item: 23 });
const PMCD_SIGHUPS = packPmid(2, { cluster: 0, item: 22 });

const NOBODY_LISTENS = [constants.errno.ENOENT, constants.errno.ECONNREFUSED];

const isTurnedAway = (error: unknown): boolean => error instanceof PcpError && error.code === PM_ERR.AGAIN;

async function ask<Answer>(question: (pmcd: PmcdClient) => Promise<Answer>): Promise<Answer> {
  for (let attempt = 1; ; attempt++) {
    const pmcd = await connectPmcd();
    try {
      return await question(pmcd);
    } catch (error) {
      if (!isTurnedAway(error) || attempt === ASK_ATTEMPTS) throw error;
    } finally {
      pmcd.close();
    }
  }
}

/** Undefined while pmcd turns every caller away, as it does when an agent is not ready. */
function readNumber(pmid: number): Promise<number | undefined> {
  const value = ask(async (pmcd) => {
    const { type } = await pmcd.descriptor(pmid);
    const { sets } = await pmcd.fetch([pmid]);
    const [first] = sets[0]?.values ?? [];
    if (!first) throw new Error('pmcd gives no values about itself');
    return Number(decodeValue(type, first.value));
  });
  return value.catch((error: unknown) => {
    if (isTurnedAway(error)) return undefined;
    throw error;
  });
}

async function readPid(): Promise<number> {
  return (
    (await readNumber(PMCD_PID)) ?? Number(readFileSync(join(pcpSetting('PCP_RUN_DIR'), 'pmcd.pid'), 'utf8'))
  );
}

const pmcdPids = (): number[] => listProcesses().flatMap(({ name, pid }) => (name === 'pmcd' ? pid : []));

/** The pid of this host's pmcd, or undefined if it is down. */
export async function findPmcd(): Promise<number | undefined> {
  const pid = await readPid().catch((cause: unknown) => {
    const other = pmcdPids().find((pid) => !isOutside(pid));
    if (other === undefined) return undefined;
    const isElsewhere = cause instanceof PcpError && NOBODY_LISTENS.includes(-cause.code);
    const advice = isElsewhere
      ? 'stop it, or set PMCD_SOCKET to its socket'
      : `see ${logPath('pmcd')}, or restart it`;
    throw new Error(`${messageOf(cause)}\nProcess ${other} is a pmcd: ${advice}`, { cause });
  });
  // We signal this pid as root, and it came from the unprivileged pmcd, so check that it really is a pmcd.
  if (pid === undefined || readProcess(pid)?.name === 'pmcd') return pid;
  throw new Error(`pmcd says that it is process ${pid}, which is no pmcd here; is it in a container?`);
}

export async function startPmcd(changes: Changes): Promise<number> {
  const [other] = pmcdPids();
  if (other !== undefined) {
    throw new Error(
      `pmcd is down, and PCP's start script could kill process ${other}, the pmcd of a container or its host; start pmcd yourself, or set PCP_PIPE_NO_START=1`,
    );
  }
  controlService('start');
  changes.onUndo(() => controlService('stop'));
  return readPid();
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
  runTool('sh', ['-c', script, 'sh', ...service], {
    env: { ...Object.fromEntries(settings), PATH: SYSTEM_PATH },
  });
}

/**
 * Has pmcd reread its files, and waits until it has. This also starts a dead agent at once, where pmcd by
 * itself would restart one only once a minute.
 */
export async function reloadPmcd(pid: number): Promise<void> {
  const before = await readNumber(PMCD_SIGHUPS);
  process.kill(pid, 'SIGHUP');
  // pmcd reloads before it serves another caller, so where the count is not to be had, any answer shows it.
  const isDone = (now: number | undefined): boolean =>
    before === undefined || now === undefined || now > before;
  // A request that meets the reload may fail or time out.
  const reloaded = (): Promise<boolean> => readNumber(PMCD_SIGHUPS).then(isDone, () => false);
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
