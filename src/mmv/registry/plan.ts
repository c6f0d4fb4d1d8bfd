import { MAX_ITEM } from '../../model/ids.js';
import type { Labels } from '../../model/labels.js';
import { SEMANTICS_CODES } from '../../model/metric.js';
import { parseUnits } from '../../model/units.js';
import { textFault } from '../check.js';
import {
  cutText,
  MAX_LABELS,
  MAX_METRICS,
  MAX_VALUES,
  STRING_BYTES,
  type FileSpec,
  type IndomSpec,
  type MetricSpec,
} from '../format.js';
import type { IdFile } from '../id-file.js';
import { InstanceNames } from '../instances/names.js';
import { canStore } from '../labels.js';
import { FIRST_IMPLIED_SERIAL } from '../plan.js';
import type { Reading, Sample, Snapshot } from './read.js';

/** A reading that has its place in the file. */
export interface Placed {
  readonly item: number;
  readonly reading: Reading;
  /** Those of its samples that the file has values for, by their index. */
  readonly kept: readonly number[];
}

type Base = Pick<FileSpec, 'name' | 'cluster' | 'flags' | 'labels'>;

/** A colon is the only character of a Prometheus name that PCP's cannot have. */
const pcpName = ({ name }: Reading): string => name.replaceAll(':', '_');

const sizeOf = (readings: readonly Reading[]): number =>
  readings.reduce((sum, { samples }) => sum + samples.length, 0);

/** Lays out a registry's metrics as a file. What a file cannot hold is left out, with a warning, and the rest goes on. */
export class RegistryPlanner {
  /** The series that have PCP labels. They keep them, as Prometheus would take one that lost them for a new series. */
  private labelled = new Set<string>();

  constructor(
    private readonly base: Base,
    private readonly ids: IdFile,
    private readonly warn: (message: string) => void,
  ) {}

  plan(snapshot: Snapshot): { spec: FileSpec; placed: Placed[] } {
    const defaults = Object.entries(snapshot.labels).filter(([name, value]) => canStore({ [name]: value }));
    const labels: Labels = { ...Object.fromEntries(defaults), ...this.base.labels };
    const families = this.place(snapshot);
    const keyOf = (family: string, { series }: Sample): string => `${family} ${series}`;
    const bySeries = new Map<string, Sample[]>();
    for (const [family, placed] of families) {
      for (const sample of placed.flatMap(samplesOf)) {
        const key = keyOf(family, sample);
        bySeries.set(key, [...(bySeries.get(key) ?? []), sample]);
      }
    }
    this.chooseLabelled(bySeries, MAX_LABELS - Object.keys(labels).length);
    const indoms = [...families].flatMap(([family, placed]) =>
      placed
        .filter(({ reading }) => reading.hasInstances)
        .map((each) => this.indomOf(each, (sample) => this.labelled.has(keyOf(family, sample)))),
    );
    const placed = [...families.values()].flat();
    return { spec: { ...this.base, labels, metrics: placed.map(metricOf), indoms }, placed };
  }

  /** The smallest come first, so that one whose labels have run wild takes no room from the others. */
  private place({ families }: Snapshot): Map<string, Placed[]> {
    const placed = new Map<string, Placed[]>();
    const names = new Set<string>();
    let values = 0;
    for (const family of families.toSorted((a, b) => sizeOf(a.readings) - sizeOf(b.readings))) {
      const readings = family.readings.filter(
        ({ hasInstances, samples }) => hasInstances || samples.length > 0,
      );
      const fault =
        values + sizeOf(readings) > MAX_VALUES
          ? `a file holds at most ${MAX_VALUES} values`
          : readings.map((reading) => nameFault(pcpName(reading), names)).find(Boolean);
      const items = fault ? [] : readings.flatMap((reading) => this.itemOf(reading) ?? []);
      if (items.length < readings.length || names.size + items.length > MAX_METRICS) {
        this.warn(`"${family.name}" is left out: ${fault ?? `all ${MAX_ITEM + 1} items have been given`}`);
        continue;
      }
      placed.set(
        family.name,
        readings.map((reading, index) => ({
          item: items[index]!,
          reading,
          kept: this.soundSamples(reading),
        })),
      );
      for (const reading of readings) names.add(pcpName(reading));
      values += sizeOf(readings);
    }
    return placed;
  }

  /** An archive holds one description for each id, so a metric that changes its kind gets another. */
  private itemOf({ name, semantics, hasInstances }: Reading): number | undefined {
    return this.ids.item(`${name} ${semantics}${hasInstances ? ' instances' : ''}`);
  }

  private soundSamples({ name, hasInstances, samples }: Reading): number[] {
    if (!hasInstances) return [0];
    const known = new InstanceNames();
    return samples.flatMap(({ instance }, index) => {
      if (known.fault(instance)) {
        this.warn(`a series of "${name}" is left out: its labels are too long, or make no instance name`);
        return [];
      }
      known.add(instance, index);
      return index;
    });
  }

  private chooseLabelled(bySeries: ReadonlyMap<string, readonly Sample[]>, room: number): void {
    const chosen = new Set<string>();
    for (const key of new Set([...this.labelled, ...bySeries.keys()])) {
      const samples = bySeries.get(key) ?? [];
      const wanted = samples.reduce((sum, { labels }) => sum + Object.keys(labels).length, 0);
      if (wanted === 0 || wanted > room || !samples.every(({ labels }) => canStore(labels))) continue;
      chosen.add(key);
      room -= wanted;
    }
    this.labelled = chosen;
  }

  private indomOf(placed: Placed, isLabelled: (sample: Sample) => boolean): IndomSpec {
    const samples = samplesOf(placed);
    const ids = this.ids.instanceIds(samples.map(({ instance }) => instance));
    const instances = samples.map((sample, index) => ({
      id: ids[index]!,
      name: sample.instance,
      labels: isLabelled(sample) ? sample.labels : undefined,
    }));
    return { serial: FIRST_IMPLIED_SERIAL + placed.item, instances };
  }
}

const samplesOf = ({ reading, kept }: Placed): Sample[] => kept.map((index) => reading.samples[index]!);

function nameFault(name: string, taken: ReadonlySet<string>): string | undefined {
  if (!/^\w+$/.test(name) || textFault(name)) return 'PCP allows no such name';
  return taken.has(name) ? `another metric is named "${name}"` : undefined;
}

function metricOf(placed: Placed): MetricSpec {
  const { item, reading } = placed;
  const help = cutText(reading.help.replaceAll(/[\0\n]/g, ' '), STRING_BYTES);
  return {
    name: pcpName(reading),
    item,
    type: 'double',
    semantics: SEMANTICS_CODES[reading.semantics],
    units: parseUnits(reading.units),
    serial: reading.hasInstances ? FIRST_IMPLIED_SERIAL + item : 0,
    initial: samplesOf(placed).map(({ value }) => value),
    help,
    description: help,
  };
}
