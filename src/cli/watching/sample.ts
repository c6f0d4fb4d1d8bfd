import type { PmcdClient } from '../../client/connection.js';
import { fetchValues } from '../../client/fetch-values.js';
import { closestName } from '../../model/closest.js';
import { PM_ERR, PcpError } from '../../model/errors.js';
import { formatUnits } from '../../model/units.js';

export interface SampledMetric {
  /** Below `pipe.metrics.SOURCE`. */
  readonly name: string;
  readonly isCounter: boolean;
  readonly units: string;
  /** By instance name, which is empty for a metric without labels. */
  readonly values: Map<string, number | bigint>;
}

/** The source's metrics, or those at or below `wanted`. All is asked afresh, since a reload can change it. */
export async function sampleMetrics(
  client: PmcdClient,
  source: string,
  wanted: string | undefined,
): Promise<SampledMetric[]> {
  const prefix = `pipe.metrics.${source}.`;
  const leaves = await client.traverse(prefix.slice(0, -1)).catch(noneIfGone);
  const all = leaves.map((leaf) => leaf.slice(prefix.length)).sort();
  const names = choose(all, wanted?.startsWith(prefix) ? wanted.slice(prefix.length) : wanted, source);
  const fullNames = names.map((name) => prefix + name);
  const [descriptors, values] = await Promise.all([
    Promise.all(fullNames.map((name) => client.describe(name))).catch(noneIfGone),
    fetchValues(client, fullNames).catch(noneIfGone),
  ]);
  const metrics = descriptors.map(({ semantics, units }, at): SampledMetric => ({
    name: names[at] as string,
    isCounter: semantics === 'counter',
    units: formatUnits(units),
    values: new Map(),
  }));
  const byName = new Map(metrics.map((metric) => [prefix + metric.name, metric]));
  for (const { name, instance = '', value } of values)
    byName.get(name)?.values.set(instance, value as number | bigint);
  return metrics;
}

function choose(all: string[], wanted: string | undefined, source: string): string[] {
  // A histogram's buckets would crowd out the rest.
  if (wanted === undefined) return all.filter((name) => !name.endsWith('.bucket'));
  const names = all.filter((name) => name === wanted || name.startsWith(`${wanted}.`));
  if (names.length > 0 || all.length === 0) return names;
  const known = [...new Set(all.map((name) => name.replace(/\..*/, '')))];
  const closest = closestName(wanted, known);
  const hint = closest ? `did you mean "${closest}"?` : `it has ${known.join(', ')}`;
  throw new Error(`${source} has no metric "${wanted}"; ${hint}`);
}

/** A reload can take a metric away between two questions. */
function noneIfGone(error: unknown): [] {
  const codes: number[] = [PM_ERR.NAME, PM_ERR.PMID, PM_ERR.INDOM];
  if (error instanceof PcpError && codes.includes(error.code)) return [];
  throw error;
}
