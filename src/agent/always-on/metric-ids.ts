import type { PublishedMetric } from '../../series/publish.js';
import { isCount, isListOf, isRecord } from '../../extract/untrusted.js';
import { MAX_CLUSTER, MAX_ITEM, MAX_SERIAL } from '../../model/ids.js';
import { StateFile, type StateFormat } from '../../os/state-file.js';

/** The clusters below it, and serial 0, belong to the agent's own metrics. */
const FIRST_CLUSTER = 16;

/** A metric under its full name, with an `instanceDomain` that no other command's metric has. */
export type Described = Pick<PublishedMetric, 'name' | 'type' | 'semantics' | 'units' | 'instanceDomain'>;

export interface Assignment {
  readonly name: string;
  /** Archives hold one descriptor for each PMID, so a metric whose descriptor changes needs another. */
  readonly descriptor: string;
  readonly cluster: number;
  readonly item: number;
  /** Its `instanceDomain`, or `singular`. Metrics that agree in this have one serial. */
  readonly instances: string;
  readonly serial: number;
}

const keyOf = ({ name, descriptor, instances }: Assignment): string => `${name} ${descriptor} ${instances}`;
const slotOf = ({ cluster, item }: Assignment): number => cluster * (MAX_ITEM + 1) + item;

function isAssignment(value: unknown): value is Assignment {
  const within = (id: unknown, min: number, max: number): boolean => isCount(id) && id >= min && id <= max;
  return (
    isRecord(value) &&
    typeof value.name === 'string' &&
    typeof value.descriptor === 'string' &&
    typeof value.instances === 'string' &&
    within(value.cluster, FIRST_CLUSTER, MAX_CLUSTER) &&
    within(value.item, 0, MAX_ITEM) &&
    within(value.serial, 1, MAX_SERIAL)
  );
}

const FORMAT: StateFormat<{ metrics: Assignment[] }> = {
  version: 1,
  parse({ metrics }) {
    if (!isListOf(metrics, isAssignment)) throw new Error('it holds no list of metrics and ids');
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
  readonly #file: StateFile<{ metrics: Assignment[] }>;
  readonly #assigned = new Map<string, Assignment>();
  readonly #serials = new Map<string, number>();
  #nextSlot = FIRST_CLUSTER * (MAX_ITEM + 1);
  #nextSerial = 1;

  constructor(path: string, warn: (message: string) => void) {
    this.#file = new StateFile(path, FORMAT, warn);
    for (const assignment of this.#file.load()?.metrics ?? []) this.#record(assignment);
  }

  assign<Metric extends Described>(metrics: readonly Metric[]): [Metric, Assignment][] {
    const before = this.#assigned.size;
    const pairs = metrics.map((metric): [Metric, Assignment] => [metric, this.#assignmentFor(metric)]);
    if (this.#assigned.size > before) {
      // At once, so that no client learns an id that a crash could undo; then through to the disk.
      const state = { metrics: [...this.#assigned.values()] };
      this.#file.saveNow(state);
      void this.#file.save(state);
    }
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
