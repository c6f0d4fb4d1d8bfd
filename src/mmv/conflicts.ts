import { MAX_SERIAL } from '../model/ids.js';
import { prefixesOf } from '../model/metric.js';
import type { ClaimedMetric, Claims } from './decode.js';
import { exportedName, MMV_TYPES, type FileSpec } from './format.js';

type Claimant = Omit<Claims, 'pid'>;

const AGENT_NAMES = ['control.reload', 'control.debug', 'control.files'];

/** Why the agent would confuse this file with its own metrics or with another live file's, if it would. */
export function findConflict(spec: FileSpec, neighbours: readonly Claimant[]): string | undefined {
  const file = {
    ...spec,
    metrics: spec.metrics.map((metric) => ({ ...metric, type: MMV_TYPES[metric.type] })),
  };
  const reserved = nameClash(namesOf(file), AGENT_NAMES);
  if (reserved) return `${reserved}, which belongs to the mmv agent`;
  const everyone = withChosenClusters([file, ...neighbours]);
  const ours = everyone.find(({ name }) => name === file.name) ?? file;
  for (const theirs of everyone) {
    const conflict = theirs === ours ? undefined : conflictBetween(ours, theirs);
    if (conflict)
      return `${conflict} in the file "${theirs.name}"; change ours, or remove that file if it is stale`;
  }
  return undefined;
}

/** To a file that asks for cluster 0 the agent gives the lowest one that no file before it has. */
function withChosenClusters(files: readonly Claimant[]): Claimant[] {
  const taken = new Set([0]);
  let lowestFree = 0;
  return files
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((file) => {
      while (taken.has(lowestFree)) lowestFree++;
      const cluster = file.cluster || lowestFree;
      taken.add(cluster);
      return { ...file, cluster };
    });
}

function conflictBetween(ours: Claimant, theirs: Claimant): string | undefined {
  const byItem = new Map(
    ours.cluster === theirs.cluster ? theirs.metrics.map((metric) => [metric.item, metric]) : [],
  );
  const apart: string[] = [];
  for (const metric of ours.metrics) {
    const rival = byItem.get(metric.item);
    const name = exportedName(ours, metric.name);
    if (!rival) apart.push(name);
    else if (name !== exportedName(theirs, rival.name) || !canMerge(metric, rival)) {
      return `cluster ${ours.cluster}, item ${metric.item} is already "${rival.name}"`;
    }
  }
  return nameClash(apart, namesOf(theirs)) ?? instanceClash(ours, theirs);
}

/** Files may share one metric on purpose, each giving it instances of its own. */
const canMerge = (a: ClaimedMetric, b: ClaimedMetric): boolean =>
  a.serial !== 0 && a.serial === b.serial && a.type === b.type;

const namesOf = (file: Claimant): string[] => file.metrics.map(({ name }) => exportedName(file, name));

function nameClash(ours: readonly string[], theirs: readonly string[]): string | undefined {
  const leaves = new Set(theirs);
  const holders = new Map(theirs.flatMap((name) => prefixesOf(name).map((prefix) => [prefix, name])));
  for (const name of ours) {
    const rival = holders.get(name) ?? [...prefixesOf(name), name].find((leaf) => leaves.has(leaf));
    if (rival) return `"mmv.${name}" clashes with "mmv.${rival}"`;
  }
  return undefined;
}

/** The agent merges instance domains that have the same id, and takes each instance from the first file with it. */
function instanceClash(ours: Claimant, theirs: Claimant): string | undefined {
  const idOf = ({ cluster }: Claimant, serial: number): number => ((cluster << 11) | serial) & MAX_SERIAL;
  const rivals = new Map(theirs.indoms.map(({ serial, instances }) => [idOf(theirs, serial), instances]));
  for (const { serial, instances } of ours.indoms) {
    const taken = new Set(rivals.get(idOf(ours, serial))?.flatMap(({ id, name }) => [id, name]));
    const clash = instances.find(({ id, name }) => taken.has(id) || taken.has(name));
    if (clash) {
      return `cluster ${ours.cluster}, instance domain ${serial} already has the id or name of instance ${clash.id} "${clash.name}"`;
    }
  }
  return undefined;
}
