import { setTimeout as delay } from 'node:timers/promises';
import { findCommand, valuesOf, type PipeAgent, type RemoteCommand } from '../../client/pipe-agent.js';
import { PM_ERR, PcpError } from '../../model/errors.js';
import { SOURCE_STATES, type Health, type SourceDetails } from '../../model/source-status.js';

const METRICS = ['health', 'reason', 'backlog', 'last_line', 'lines'].map((name) => `pipe.command.${name}`);
const WORKER_WAIT_MS = 2000;
const POLL_MS = 50;

export interface SourceStatus extends Health {
  readonly name: string;
  readonly backlog: number;
  /** In seconds since the epoch. */
  readonly lastLine: number | null;
  readonly lines: number;
}

export class AgentTooOld extends Error {
  constructor() {
    super('the pipe agent is too old to tell how its sources are doing; "pcp-pipe install" upgrades it');
  }
}

/** Also limits the connection's later fetches to that source. */
export function chooseSource(agent: PipeAgent, name: string): RemoteCommand {
  const command = findCommand(agent, name);
  if (command.start === 'request')
    throw new Error(`${name} is no always-on source; it runs on request, with "pcp-pipe run ${name}"`);
  agent.client.setProfile(agent.indom, [command.id]);
  return command;
}

/** Of every always-on source, or of the chosen one, in order of name. */
export async function fetchStatuses({ client, commands }: PipeAgent): Promise<SourceStatus[]> {
  const pmids = await client.lookup(METRICS).catch((error: unknown) => {
    throw error instanceof PcpError && error.code === PM_ERR.NAME ? new AgentTooOld() : error;
  });
  const { sets } = await client.fetch(pmids);
  const [health, reasons] = [valuesOf(sets[0], 'u32'), valuesOf(sets[1], 'string')];
  const [backlog, lastLine, lines] = sets.slice(2).map((set) => valuesOf(set, 'u64'));
  return commands
    .filter(({ id }) => health.has(id))
    .map(({ id, name }) => ({
      name,
      state: SOURCE_STATES[Number(health.get(id))] ?? 'failing',
      reason: String(reasons.get(id)),
      backlog: Number(backlog?.get(id) ?? 0),
      lastLine: Number(lastLine?.get(id)) || null,
      lines: Number(lines?.get(id) ?? 0),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function fetchChosenStatus(agent: PipeAgent, { name }: RemoteCommand): Promise<SourceStatus> {
  const [status] = await fetchStatuses(agent);
  if (!status) throw new Error(`${name} is no longer an always-on source`);
  return status;
}

/** Of the chosen source. The agent never waits for a worker, so the waiting is done here. */
export async function fetchDetails({ client }: PipeAgent, { id }: RemoteCommand): Promise<SourceDetails> {
  const pmids = await client.lookup(['pipe.source.details']);
  for (const giveUpAt = performance.now() + WORKER_WAIT_MS; ; await delay(POLL_MS)) {
    const json = valuesOf((await client.fetch(pmids)).sets[0], 'string').get(id);
    // It has none while it is starting.
    const details = json
      ? (JSON.parse(String(json)) as SourceDetails)
      : { permitted: false, awaitsWorker: true };
    if (!details.awaitsWorker || performance.now() > giveUpAt) return details;
  }
}
