import type { Archive, InstanceDomain, Metric, Reading } from '../../archive/index.js';
import type { Amount } from '../../series/amount.js';
import type { PublishedMetric, PublishedValue } from '../../series/publish.js';

/**
 * One metric on its way to an archive. It stays one sample behind, so that a new total can start from zero in the
 * sample before its first line: otherwise no tool would show that line in a rate.
 */
export class Track {
  readonly #metric: Metric;
  readonly #instances: InstanceDomain | undefined;
  readonly #startsAtZero: boolean;
  readonly #listed = new Set<string>();
  /** By id, as a name is costly to make. */
  readonly #names = new Map<number, string>();
  /** By name. */
  #held = new Map<string, PublishedValue>();

  constructor(
    archive: Archive,
    name: string,
    { type, semantics, units, help, instanceDomain, addsUp }: PublishedMetric,
  ) {
    this.#startsAtZero = addsUp;
    const longHelp = help.trim();
    const description = { help: longHelp.split('\n')[0], longHelp };
    this.#instances = instanceDomain
      ? archive.instanceDomain(name, { help: `Instances of ${name}` })
      : undefined;
    this.#metric = archive.metric({
      name,
      type,
      semantics,
      units,
      instances: this.#instances,
      ...description,
    });
  }

  /** Takes the newest values, and gives the entry for the sample before them. */
  advance(next: readonly PublishedValue[]): [Metric, Reading] {
    const held = this.#held;
    this.#held = new Map();
    if (this.#names.size > 2 * next.length) this.#names.clear();
    for (const series of next) this.#held.set(this.#nameOf(series), series);
    const instances = this.#instances;
    if (!instances) return [this.#metric, held.values().next().value?.value ?? null];
    const values = new Map<string, Amount>();
    const put = (name: string, series: PublishedValue, value: Amount): void => {
      values.set(name, value);
      if (this.#listed.has(name)) return;
      instances.add({ name, labels: series.labels });
      this.#listed.add(name);
    };
    held.forEach((series, name) => put(name, series, series.value));
    if (this.#startsAtZero) this.#held.forEach((series, name) => held.has(name) || put(name, series, 0));
    if (this.#listed.size > values.size) this.#removeAbsent(instances, values);
    return [this.#metric, values];
  }

  #nameOf(series: PublishedValue): string {
    let name = this.#names.get(series.id);
    if (name === undefined) this.#names.set(series.id, (name = series.name));
    return name;
  }

  #removeAbsent(instances: InstanceDomain, present: ReadonlyMap<string, unknown>): void {
    for (const name of this.#listed) {
      if (present.has(name)) continue;
      instances.remove(name);
      this.#listed.delete(name);
    }
  }
}
