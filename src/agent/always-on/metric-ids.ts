import type { PublishedMetric } from '../../extract/extractor.js';
import { isCount, isListOf, isRecord } from '../../extract/untrusted.js';
import { MAX_CLUSTER, MAX_ITEM, MAX_SERIAL } from '../../model/ids.js';
import { StateFile, type StateFormat } from '../../os/state-file.js';

/** The clusters below it, and serial 0, belong to the agent's own metrics. */
const FIRST_CLUSTER = 16;

/** A metric under its full name. */
export type Described = Pick<PublishedMetric, 'name' | 'type' | 'semantics' | 'units' | 'hasInstances'>;

export interface Assignment {
  readonly name: string;
  /** Archives hold one descriptor for each PMID, so a metric whose descriptor changes needs another. */
  readonly descriptor: string;
  readonly cluster: number;
  readonly item: number;
  /** Of its instance domain. Every metric has one set aside. */
  readonly serial: number;
}

const keyOf = ({ name, descriptor }: Pick<Assignment, 'name' | 'descriptor'>): string =>
  `${name} ${descriptor}`;
const slotOf = ({ cluster, item }: Assignment): number => cluster * (MAX_ITEM + 1) + item;

function isAssignment(value: unknown): value is Assignment {
  const within = (id: unknown, min: number, max: number): boolean => isCount(id) && id >= min && id <= max;
  return (
    isRecord(value) &&
    typeof value.name === 'string' &&
    typeof value.descriptor === 'string' &&
    within(value.cluster, FIRST_CLUSTER, MAX_CLUSTER) &&
    within(value.item, 0, MAX_ITEM) &&
    within(value.serial, 1, MAX_SERIAL)
  );
}

const FORMAT: StateFormat<{ metrics: Assignment[] }> = {
  version: 1,
  parse({ metrics }) {
    if (!isListOf(metrics, isAssignment)) throw new Error('it holds no list of metrics and ids');
    const repeats = (of: (one: Assignment) => unknown): boolean =>
      new Set(metrics.map(of)).size < metrics.length;
    if ([keyOf, slotOf, ({ serial }: Assignment) => serial].some(repeats)) {
      throw new Error('a metric or an id appears twice');
    }
    return { metrics };
  },
};

/** Gives each name and descriptor its ids for good, even after the metric has left the configuration. */
export class MetricIds {
  readonly #file: StateFile<{ metrics: Assignment[] }>;
  readonly #assigned = new Map<string, Assignment>();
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

  #assignmentFor({ name, type, semantics, units, hasInstances }: Described): Assignment {
    const descriptor = [type, semantics, units, hasInstances ? 'instances' : 'singular'].join(' ');
    const [cluster, item] = [Math.floor(this.#nextSlot / (MAX_ITEM + 1)), this.#nextSlot % (MAX_ITEM + 1)];
    const fresh = { name, descriptor, cluster, item, serial: this.#nextSerial };
    return this.#assigned.get(keyOf(fresh)) ?? this.#record(fresh);
  }

  #record(assignment: Assignment): Assignment {
    this.#assigned.set(keyOf(assignment), assignment);
    this.#nextSlot = Math.max(this.#nextSlot, slotOf(assignment) + 1);
    this.#nextSerial = Math.max(this.#nextSerial, assignment.serial + 1);
    return assignment;
  }
}
