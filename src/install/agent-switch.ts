import { createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pcpSetting } from '../os/pcp-conf.js';
import type { Changes } from './changes.js';
import { withoutAgent, type AgentEntry } from './pmcd-conf.js';
import { countMetrics, reloadPmcd } from './pmcd.js';
import { agentProcesses, awaitExit } from './processes.js';
import { configuredAgent, readPmcdConf, runtimeFolder } from './status.js';

/** On a busy host Node can miss pmcd's 3 s for an agent's first word. */
const START_ATTEMPTS = 3;
const COMPLAINT_LINES = 15;
const COMPLAINT_BYTES = 1 << 16;

function writePmcdConf(changes: Changes, conf: string): void {
  changes.replaceFile(pcpSetting('PCP_PMCDCONF_PATH'), Buffer.from(conf));
}

/** Reloads a pmcd whose configuration no longer has this agent, and sees the agent's processes out. */
async function dismiss(pmcd: number, { name, command }: AgentEntry): Promise<void> {
  const isProgram = (word: string): boolean =>
    word === command[0] || word.startsWith(`${runtimeFolder(name)}/`);
  const processes = agentProcesses(pmcd, isProgram);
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
  // An agent's stderr is root.log. Most of pmcd.log is tables.
  const logs = [
    watchLog('root.log', /\S/),
    watchLog('pmcd.log', /Error|PMDA/),
    watchLog(`${entry.name}.log`, /\S/),
  ];
  changes.onUndo(() => dismiss(pmcd, entry));
  writePmcdConf(changes, conf);
  for (let attempt = 0; attempt < START_ATTEMPTS; attempt++) {
    await reloadPmcd(pmcd);
    const metrics = await countMetrics(entry.name);
    if (metrics > 0) return metrics;
  }
  const complaints = await Promise.all(logs.map((quote) => quote()));
  throw new Error([`the ${entry.name} agent did not answer pmcd`, ...complaints.flat()].join('\n'));
}

/** Returns a function that quotes the matching lines that this log of pmcd has gained since now. */
function watchLog(name: string, wanted: RegExp): () => Promise<string[]> {
  const path = join(pcpSetting('PCP_LOG_DIR'), 'pmcd', name);
  const sizeNow = (): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const start = sizeNow();
  return async () => {
    if (sizeNow() <= start) return [];
    const gained = new Set(
      (await text(createReadStream(path, { start, end: start + COMPLAINT_BYTES }))).split('\n'),
    );
    const lines = [...gained].filter((line) => wanted.test(line)).slice(0, COMPLAINT_LINES);
    return lines.length > 0 ? [`${path}:`, ...lines.map((line) => `  ${line}`)] : [];
  };
}
