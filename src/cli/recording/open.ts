import { userInfo } from 'node:os';
import { createArchive, type Archive, type Labels, type Metric } from '../../archive/index.js';
import type { PmcdClient } from '../../client/connection.js';
import { NULS_METRIC, PIPE_METRICS, valuesOf } from '../../client/pipe-agent.js';
import type { RemoteRun } from '../../client/remote-run.js';
import { copyMetric, labelsOf, optional } from './copy-metrics.js';
import { Sampler } from './sampler.js';

const RECORDED = ['firehose', 'line', 'stderr', 'partial', 'state', 'status', 'message'] as const;
const CONTEXT = -1;

/** An archive with all of its metrics declared, and no files yet. */
export interface Recording {
  readonly archive: Archive;
  readonly metrics: Readonly<Record<(typeof RECORDED)[number], Metric> & { nuls?: Metric }>;
  /** The command's. */
  readonly instance: number;
  readonly sampler: Sampler;
}

/** Fails for a name that is taken or a metric that is unknown, so call it before the command starts. */
export async function openRecording(
  base: string,
  { agent, command }: RemoteRun,
  parameters: string,
  subtrees: readonly string[],
): Promise<Recording> {
  const { client, indom, pmids } = agent;
  const [labels, timezone] = await Promise.all([
    labelsOf(client, 'context', CONTEXT),
    optional(timezoneOf(client)),
  ]);
  const host = typeof labels.hostname === 'string' ? labels.hostname : undefined;
  const archive = createArchive(base, { host, timezone, labels, mode: 0o600 });
  archive.instanceDomain(indom).add({ id: command.id, name: command.name });

  // On the run's own metrics, since labels on the context would spread to all that it is merged with.
  const runLabels: Labels = { command: command.name, parameters, caller: callerName() };
  const declared = RECORDED.map(async (key) => {
    const descriptor = await client.descriptor(pmids[key]);
    const extra = descriptor.indom === indom ? runLabels : {};
    return [key, await copyMetric(client, archive, PIPE_METRICS[key], descriptor, extra)];
  });
  const always = Object.fromEntries(await Promise.all(declared)) as Recording['metrics'];
  const nuls =
    pmids.nuls === undefined
      ? undefined
      : await copyMetric(client, archive, NULS_METRIC, await client.descriptor(pmids.nuls));
  const metrics = { ...always, nuls };

  const sampler = new Sampler(archive, new Map([[indom, new Set([command.id])]]));
  for (const subtree of subtrees) await sampler.add(client, subtree);
  return { archive, metrics, instance: command.id, sampler };
}

async function timezoneOf(client: PmcdClient): Promise<string | undefined> {
  const { sets } = await client.fetch(await client.lookup(['pmcd.timezone']));
  const [timezone] = valuesOf(sets[0], 'string').values() as Iterable<string>;
  return timezone;
}

function callerName(): string {
  try {
    return userInfo().username;
  } catch {
    // As in a container, where a uid need not have an account.
    return String(process.geteuid?.());
  }
}
