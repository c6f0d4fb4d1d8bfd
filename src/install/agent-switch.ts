import { createReadStream, statSync, type Stats } from 'node:fs';
import { text } from 'node:stream/consumers';
import { messageOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import type { Changes } from './changes.js';
import { logPath } from './launcher.js';
import { withoutAgent, type AgentEntry } from './pmcd-conf.js';
import { reloadPmcd, surveyAgent } from './pmcd.js';
import { agentProcesses, awaitExit, withDescendants, type ProcessInfo } from './processes.js';
import { configuredAgent, readPmcdConf, runtimeFolder } from './status.js';

/** On a busy host Node can miss pmcd's 3 s for an agent's first word. */
const START_ATTEMPTS = 3;
const COMPLAINT_LINES = 15;
const COMPLAINT_BYTES = 1 << 16;

export function writePmcdConf(changes: Changes, conf: string): void {
  changes.replaceFile(pcpSetting('PCP_PMCDCONF_PATH'), Buffer.from(conf));
}

/** The agent itself, without what it started. */
export function processesOf(pmcd: number, { name, command }: AgentEntry): ProcessInfo[] {
  return agentProcesses(pmcd, (word) => word === command[0] || word.startsWith(`${runtimeFolder(name)}/`));
}

/** Reloads a pmcd whose configuration no longer has this agent, and waits until the agent's processes have gone. */
async function dismiss(pmcd: number, entry: AgentEntry): Promise<void> {
  const processes = withDescendants(processesOf(pmcd, entry));
  await reloadPmcd(pmcd);
  await awaitExit(processes);
}

/** Returns once the agent is gone, so that its successor finds its saved state complete. */
export async function stopAgent(changes: Changes, pmcd: number | undefined, name: string): Promise<void> {
  const entry = configuredAgent(name);
  if (!entry) return;
  writePmcdConf(changes, withoutAgent(readPmcdConf(), name));
  if (pmcd !== undefined) await dismiss(pmcd, entry);
}

/** Has pmcd run the agent, which `conf` adds. Returns how many metrics it has, once it answers. */
export async function startAgent(
  changes: Changes,
  pmcd: number,
  entry: AgentEntry,
  conf: string,
): Promise<number> {
  // An agent's stderr starts as root.log. Most of pmcd.log is tables.
  const logs = [watchLog('root', /\S/), watchLog('pmcd', /Error|PMDA/), watchLog(entry.name, /\S/)];
  changes.onUndo(() => dismiss(pmcd, entry));
  writePmcdConf(changes, conf);
  const { metrics, domain } = await firstAnswer(pmcd, entry.name).catch(async (cause: unknown) => {
    const complaints = await Promise.all(logs.map((quote) => quote()));
    const heading = `the ${entry.name} agent did not answer pmcd: ${messageOf(cause)}`;
    throw new Error([heading, ...complaints.flat()].join('\n'), { cause });
  });
  if (domain === entry.domain) return metrics;
  throw new Error(
    `the ${entry.name} agent is installed with domain ${entry.domain} but serves domain ${domain}; give both the same number`,
  );
}

async function firstAnswer(pmcd: number, name: string): ReturnType<typeof surveyAgent> {
  for (let attempt = 1; ; attempt++) {
    await reloadPmcd(pmcd);
    try {
      return await surveyAgent(name);
    } catch (error) {
      if (attempt === START_ATTEMPTS) throw error;
    }
  }
}

/** Returns a function that quotes the matching lines that this log has gained since now. */
function watchLog(name: string, wanted: RegExp): () => Promise<string[]> {
  const path = logPath(name);
  const look = (): Stats | undefined => statSync(path, { throwIfNoEntry: false });
  const before = look();
  return async () => {
    const now = look();
    // A new file can get the inode number of one that was deleted.
    const start =
      before && now?.ino === before.ino && now.birthtimeMs === before.birthtimeMs ? before.size : 0;
    if (!now?.isFile() || now.size <= start) return [];
    const gained = new Set(
      (await text(createReadStream(path, { start, end: start + COMPLAINT_BYTES }))).split('\n'),
    );
    const lines = [...gained].filter((line) => wanted.test(line)).slice(0, COMPLAINT_LINES);
    return lines.length > 0 ? [`${path}:`, ...lines.map((line) => `  ${line}`)] : [];
  };
}
