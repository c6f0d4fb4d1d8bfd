import type { InstanceValue, ValueSet } from '../wire/encode-values.js';
import type { Catalogue, DeclaredMetric } from './catalogue.js';

interface Remembered extends InstanceValue {
  /** Tells an instance from a later one with the same id. */
  readonly name: string | undefined;
}

/** The latest values of discrete metrics. Readers forget them at a mark, so they must be written again. */
export class DiscreteValues {
  readonly #latest = new Map<DeclaredMetric, readonly Remembered[]>();

  constructor(private readonly catalogue: Catalogue) {}

  remember(sets: readonly ValueSet[]): void {
    for (const set of sets) {
      const metric = this.catalogue.find(set.pmid);
      // An event happened once, so it is never repeated.
      if (metric?.semantics !== 'discrete' || metric.isEvent) continue;
      const values = ('values' in set ? set.values : []).map(({ instance, value }) => ({
        instance,
        name: metric.instances?.find(instance)?.name,
        value: value instanceof Uint8Array ? Uint8Array.from(value) : value,
      }));
      this.#latest.set(metric, values);
    }
  }

  /** The remembered values of the metrics that these sets lack, for the instances that are still there. */
  missingFrom(sets: readonly ValueSet[]): ValueSet[] {
    const present = new Set(sets.map(({ pmid }) => pmid));
    return [...this.#latest].flatMap(([{ pmid, type, instances }, latest]) => {
      const values = latest.filter(({ instance, name }) => instances?.find(instance)?.name === name);
      return present.has(pmid) || values.length === 0 ? [] : [{ pmid, type, values }];
    });
  }
}
