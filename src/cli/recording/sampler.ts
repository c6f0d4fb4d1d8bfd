import type { Archive, Metric, Reading, Sample, Stamp } from '../../archive/index.js';
import type { PmcdClient } from '../../client/connection.js';
import { NO_INDOM } from '../../model/ids.js';
import { isMetricName } from '../../model/metric.js';
import { decodeValue, type RawValueSet } from '../../wire/decode-values.js';
import { PIPE_METRICS } from '../../client/pipe-agent.js';
import { copyInstances, copyMetric, optional } from './copy-metrics.js';

interface Sampled {
  readonly metric: Metric;
  readonly indom: number;
}

/** The recorder writes these itself. */
const RUN_METRICS: readonly string[] = [PIPE_METRICS.state, PIPE_METRICS.status, PIPE_METRICS.message];

const USAGE = "it takes names with spaces between, after the command's own values";

/** The metrics of `--with`. */
export class Sampler {
  readonly #sampled = new Map<number, Sampled>();

  /** `knownIds` holds the instances that the archive already has, by instance domain. */
  constructor(
    private readonly archive: Archive,
    private readonly knownIds: Map<number, ReadonlySet<number>>,
  ) {}

  /** Adds a metric, or all of a subtree. */
  async add(client: PmcdClient, subtree: string): Promise<void> {
    const names = await optional(client.traverse(subtree));
    if (!names?.length) throw new Error(`--with: pmcd has no metric or subtree named "${subtree}"; ${USAGE}`);
    const wanted = names.filter((name) => isMetricName(name) && !RUN_METRICS.includes(name));
    const added = await Promise.all(wanted.map((name) => this.#addMetric(client, name)));
    if (wanted.length > 0 && !added.includes(true)) {
      throw new Error(`--with: "${subtree}" holds only event metrics, or its agent is not running`);
    }
  }

  /** Undefined if there is nothing to sample. */
  async take(client: PmcdClient): Promise<{ stamp: Stamp; sample: Sample } | undefined> {
    if (this.#sampled.size === 0) return undefined;
    const { stamp, sets } = await client.fetch([...this.#sampled.keys()]);
    const fetched = [...this.#sampled.values()].map((each, at) => ({ ...each, set: sets[at] }));
    const changed = fetched.filter(({ indom, set }) =>
      set?.values.some(({ instance }) => !this.#knows(indom, instance)),
    );
    for (const indom of new Set(changed.map((each) => each.indom))) {
      this.knownIds.set(indom, await copyInstances(client, this.archive, indom));
    }
    return {
      stamp,
      sample: fetched.map(({ set, ...each }) => [each.metric, set ? this.#reading(each, set) : null]),
    };
  }

  async #addMetric(client: PmcdClient, name: string): Promise<boolean> {
    const descriptor = await optional(client.describe(name));
    // Fetching an event metric would take its records, which need parameters that we have not declared.
    if (!descriptor || descriptor.type === 'event' || descriptor.type === 'highres_event') return false;
    const metric = await copyMetric(client, this.archive, name, descriptor);
    this.#sampled.set(metric.pmid, { metric, indom: descriptor.indom });
    return true;
  }

  #knows(indom: number, instance: number): boolean {
    return indom === NO_INDOM || this.knownIds.get(indom)?.has(instance) === true;
  }

  #reading({ metric, indom }: Sampled, { error, values }: RawValueSet): Reading {
    if (error !== undefined) return { error };
    // An instance can go between the fetch and the question for its name.
    const named = values.filter(({ instance }) => this.#knows(indom, instance));
    const decoded = new Map(named.map(({ instance, value }) => [instance, decodeValue(metric.type, value)]));
    return indom === NO_INDOM ? ([...decoded.values()][0] ?? null) : decoded;
  }
}
