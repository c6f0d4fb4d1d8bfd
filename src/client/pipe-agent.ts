import type { Usage } from '../config/command.js';
import { closestName } from '../model/closest.js';
import { PM_ERR, PcpError } from '../model/errors.js';
import type { ValueType } from '../model/metric.js';
import type { Scalar } from '../model/values.js';
import { decodeValue, type RawValueSet } from '../wire/decode-values.js';
import { unlessAborted } from './abort.js';
import { ConnectionError } from './channel.js';
import { connectPmcd, type PmcdClient } from './connection.js';

/** The agent's metrics that a client uses. */
export const PIPE_METRICS = {
  firehose: 'pipe.firehose',
  line: 'pipe.line',
  stderr: 'pipe.stderr',
  partial: 'pipe.partial',
  state: 'pipe.run.state',
  status: 'pipe.run.status',
  message: 'pipe.run.message',
  stop: 'pipe.run.stop',
  usage: 'pipe.command.usage',
  permitted: 'pipe.command.permitted',
  running: 'pipe.command.running',
} as const;
/** Older agents lack it, and then a NUL stays `\0`. */
export const NULS_METRIC = 'pipe.nuls';
export type PipePmids = Readonly<Record<keyof typeof PIPE_METRICS, number> & { nuls?: number }>;

export interface RemoteCommand extends Usage {
  /** Its instance id. */
  readonly id: number;
  readonly name: string;
}

/** A connection to a pmcd whose pipe agent has answered. */
export interface PipeAgent {
  readonly client: PmcdClient;
  readonly pmids: PipePmids;
  readonly indom: number;
  readonly commands: readonly RemoteCommand[];
}

/** The caller closes `client`. */
export async function connectAgent(host: string | undefined, signal?: AbortSignal): Promise<PipeAgent> {
  const client = await connectPmcd(host || undefined, signal);
  try {
    return await unlessAborted(describeAgent(client), signal);
  } catch (error) {
    const reason = await explain(client, error);
    client.close();
    throw reason;
  }
}

async function describeAgent(client: PmcdClient): Promise<PipeAgent> {
  const names = Object.values(PIPE_METRICS);
  const found = await client.lookup([...names, NULS_METRIC]).catch((error: unknown) => {
    if (error instanceof PcpError && error.code === PM_ERR.NAME) return client.lookup(names);
    throw error;
  });
  const keys = [...Object.keys(PIPE_METRICS), 'nuls'];
  const pmids = Object.fromEntries(keys.map((key, at) => [key, found[at]])) as PipePmids;
  const { indom } = await client.descriptor(pmids.firehose);
  const [instances, { sets }] = await Promise.all([client.instances(indom), client.fetch([pmids.usage])]);
  const usages = valuesOf(sets[0], 'string');
  // A reload between the two questions may have removed a command.
  const commands = instances
    .filter(({ id }) => usages.has(id))
    .map(({ id, name }) => ({ ...(JSON.parse(String(usages.get(id))) as Usage), id, name }));
  return { client, pmids, indom, commands };
}

async function explain(client: PmcdClient, error: unknown): Promise<unknown> {
  if (!(error instanceof PcpError) || error instanceof ConnectionError) return error;
  if (error.code === PM_ERR.PERMISSION) return new Error("pmcd's access rules do not let you fetch metrics");
  if (error.code !== PM_ERR.NAME) return new Error(`the pipe agent does not answer (${error.message})`);
  const isStock = await client.lookup([PIPE_METRICS.firehose]).then(Boolean, () => false);
  const trouble = isStock
    ? "pmcd runs PCP's stock pipe agent"
    : 'the pipe agent is not installed, or not running';
  return new Error(`${trouble}; root can set up pcp-pipe's with "pcp-pipe install"`);
}

/** A fetched metric's values by instance id. Throws its error, if it has one. */
export function valuesOf(set: RawValueSet | undefined, type: ValueType): Map<number, Scalar> {
  if (set?.error !== undefined) throw new PcpError(set.error);
  return new Map(set?.values.map(({ instance, value }) => [instance, decodeValue(type, value)]));
}

export function findCommand({ commands }: PipeAgent, name: string): RemoteCommand {
  const command = commands.find((each) => each.name === name);
  if (command) return command;
  const closest = closestName(
    name,
    commands.map((each) => each.name),
  );
  const hint = closest ? `did you mean "${closest}"?` : '"pcp-pipe list" shows those there are';
  throw new Error(`no command is named "${name}"; ${hint}`);
}
