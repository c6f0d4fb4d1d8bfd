import type { Archive, InstanceDomain, Metric, Reading } from '../../archive/index.js';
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
  #held: readonly PublishedValue[] = [];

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
    this.#held = next;
    if (!this.#instances) return [this.#metric, held[0]?.value ?? null];
    const values = new Map(held.map(({ name, value }) => [name, value]));
    const born = this.#startsAtZero ? next.filter(({ name }) => !values.has(name)) : [];
    for (const { name } of born) values.set(name, 0);
    this.#list(this.#instances, [...held, ...born], values);
    return [this.#metric, values];
  }

  #list(
    instances: InstanceDomain,
    series: readonly PublishedValue[],
    present: ReadonlyMap<string, unknown>,
  ): void {
    for (const { name, labels } of series) {
      if (this.#listed.has(name)) continue;
      instances.add({ name, labels });
      this.#listed.add(name);
    }
    if (this.#listed.size === present.size) return;
    for (const name of this.#listed) {
      if (present.has(name)) continue;
      instances.remove(name);
      this.#listed.delete(name);
    }
  }
}
