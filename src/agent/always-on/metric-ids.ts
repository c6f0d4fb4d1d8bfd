import * as z from 'zod/mini';
import { MAX_CLUSTER, MAX_ITEM, MAX_SERIAL } from '../../model/ids.js';
import { parseShape } from '../../model/shape.js';
import { IdFile } from '../../os/id-file.js';
import type { StateFormat } from '../../os/state-file.js';
import type { PublishedMetric } from '../../series/publish.js';

/** The clusters below it, and serial 0, belong to the agent's own metrics. */
const FIRST_CLUSTER = 16;

/** A metric under its full name, with an `instanceDomain` that no other command's metric has. */
export type Described = Pick<PublishedMetric, 'name' | 'type' | 'semantics' | 'units' | 'instanceDomain'>;

/** Quicker than zod's three checks, which matters since pmcd waits while thousands of ids load. */
const within = (min: number, max: number): z.ZodMiniType<number> =>
  z.custom((id) => Number.isInteger(id) && id >= min && id <= max);

const assignment = z.object({
  name: z.string(),
  /** Archives hold one descriptor for each PMID, so a metric whose descriptor changes needs another. */
  descriptor: z.string(),
  cluster: within(FIRST_CLUSTER, MAX_CLUSTER),
  item: within(0, MAX_ITEM),
  /** Its `instanceDomain`, or `singular`. Metrics that agree in this have one serial. */
  instances: z.string(),
  serial: within(1, MAX_SERIAL),
});

export type Assignment = z.infer<typeof assignment>;

const keyOf = ({ name, descriptor, instances }: Assignment): string => `${name} ${descriptor} ${instances}`;
const slotOf = ({ cluster, item }: Assignment): number => cluster * (MAX_ITEM + 1) + item;

const FORMAT: StateFormat<{ metrics: Assignment[] }> = {
  version: 1,
  parse(saved) {
    const metrics = parseShape(z.array(assignment), saved.metrics, 'it holds no list of metrics and ids');
    const distinct = (of: (one: Assignment) => unknown): number => new Set(metrics.map(of)).size;
    const domains = distinct(({ instances, serial }) => `${serial} ${instances}`);
    const serialsAgree =
      distinct(({ serial }) => serial) === domains && distinct(({ instances }) => instances) === domains;
    if (distinct(keyOf) < metrics.length || distinct(slotOf) < metrics.length || !serialsAgree) {
      throw new Error('a metric or an id appears twice');
    }
    return { metrics };
  },
};

/** Gives each name and descriptor its ids for good, even after the metric has left the configuration. */
export class MetricIds {
  readonly #file: IdFile<{ metrics: Assignment[] }>;
  readonly #assigned = new Map<string, Assignment>();
  readonly #serials = new Map<string, number>();
  #nextSlot = FIRST_CLUSTER * (MAX_ITEM + 1);
  #nextSerial = 1;

  /** Throws `UnreadableState`. */
  constructor(path: string, warn: (message: string) => void, onSaveFailure = warn) {
    this.#file = new IdFile(path, FORMAT, warn, onSaveFailure);
    for (const assignment of this.#file.load()?.metrics ?? []) this.#record(assignment);
  }

  /** Why they cannot be saved. */
  get failure(): string | undefined {
    return this.#file.failure;
  }

  close(): void {
    this.#file.close();
  }

  assign<Metric extends Described>(metrics: readonly Metric[]): [Metric, Assignment][] {
    const before = this.#assigned.size;
    const pairs = metrics.map((metric): [Metric, Assignment] => [metric, this.#assignmentFor(metric)]);
    if (this.#assigned.size > before) this.#file.save({ metrics: [...this.#assigned.values()] });
    return pairs;
  }

  #assignmentFor({
    name,
    type,
    semantics,
    units,
    instanceDomain: instances = 'singular',
  }: Described): Assignment {
    const descriptor = [type, semantics, units].join(' ');
    const [cluster, item] = [Math.floor(this.#nextSlot / (MAX_ITEM + 1)), this.#nextSlot % (MAX_ITEM + 1)];
    const fresh = {
      name,
      descriptor,
      cluster,
      item,
      instances,
      serial: this.#serials.get(instances) ?? this.#nextSerial,
    };
    return this.#assigned.get(keyOf(fresh)) ?? this.#record(fresh);
  }

  #record(assignment: Assignment): Assignment {
    this.#assigned.set(keyOf(assignment), assignment);
    this.#serials.set(assignment.instances, assignment.serial);
    this.#nextSlot = Math.max(this.#nextSlot, slotOf(assignment) + 1);
    this.#nextSerial = Math.max(this.#nextSerial, assignment.serial + 1);
    return assignment;
  }
}
