import { PM_ERR, PcpError } from '../model/errors.js';
import { MAX_DOMAIN, MAX_SERIAL, NO_INDOM, NO_INSTANCE, domainOf, packIndom } from '../model/ids.js';
import type { Labels } from '../model/labels.js';
import {
  SEMANTICS_CODES,
  TYPE_CODES,
  isMetricName,
  prefixesOf,
  type Descriptor,
  type ValueType,
} from '../model/metric.js';
import { parseUnits } from '../model/units.js';
import { Instances } from './instances.js';
import { descriptionRecords, labelRecords, type MetaRecord } from './meta-records.js';
import { IMPORT_DOMAIN, stableId } from './stable-id.js';
import type { Description, Metric, MetricOptions } from './types.js';

const NO_ID = -1;

export interface DeclaredMetric extends Metric, Descriptor {
  readonly catalogue: Catalogue;
  readonly instances: Instances | undefined;
  readonly isEvent: boolean;
  /** The number of the last sample that had this metric, to notice cheaply when one sample has it twice. */
  seenIn: number;
  /** Carries each lone number to the encoder, so that the commonest entry of a sample allocates nothing. */
  readonly numberSet: {
    pmid: number;
    type: ValueType;
    values: [{ instance: number; value: number | bigint }];
  };
}

/** An archive's metrics and instance domains, and what `.meta` has yet to be told of them. */
export class Catalogue {
  readonly #byName = new Map<string, DeclaredMetric>();
  readonly #byPmid = new Map<number, DeclaredMetric>();
  readonly #subtrees = new Set<string>();
  readonly #domains = new Map<string | number, Instances>();
  readonly #newNames = new Map<DeclaredMetric, string[]>();
  readonly #changedDomains = new Set<Instances>();
  #descriptions: MetaRecord[];
  hasDiscrete = false;

  constructor(labels?: Labels) {
    this.#descriptions = labelRecords('context', NO_ID, labels);
  }

  get isEmpty(): boolean {
    return this.#byPmid.size === 0;
  }

  get hasChanges(): boolean {
    return this.#newNames.size + this.#changedDomains.size + this.#descriptions.length > 0;
  }

  find(pmid: number): DeclaredMetric | undefined {
    return this.#byPmid.get(pmid);
  }

  metric(options: MetricOptions): DeclaredMetric {
    const { name } = options;
    this.#checkName(name);
    const wanted = this.#resolve(options);
    const known = this.#byName.get(name) ?? this.find(wanted.pmid);
    if (known) checkUnchanged(name, known, wanted);
    else this.#descriptions.push(...descriptionRecords('metric', wanted.pmid, options));
    const metric = known ?? wanted;
    if (this.#byName.has(name)) return metric;
    this.hasDiscrete ||= metric.semantics === 'discrete';
    this.#byName.set(name, metric);
    this.#byPmid.set(metric.pmid, metric);
    for (const prefix of prefixesOf(name)) this.#subtrees.add(prefix);
    this.#newNames.set(metric, [...(this.#newNames.get(metric) ?? []), name]);
    return metric;
  }

  instanceDomain(nameOrId: string | number, description: Description = {}): Instances {
    const known = this.#domains.get(nameOrId);
    if (known) return known;
    const indom =
      typeof nameOrId === 'number'
        ? checkId('indom', nameOrId)
        : freeId(IMPORT_DOMAIN, nameOrId, this.#domains);
    this.#descriptions.push(...descriptionRecords('indom', indom, description));
    const instances = new Instances(indom, (changed) => this.#changedDomains.add(changed));
    this.#domains.set(nameOrId, instances).set(indom, instances);
    return instances;
  }

  /** The descriptors not yet written, which have no stamp. */
  takeDescriptors(): MetaRecord[] {
    const fresh = [...this.#newNames];
    this.#newNames.clear();
    return fresh.map(([descriptor, names]) => ({ kind: 'descriptor', descriptor, names }));
  }

  /** All that is not yet written. `timeAdvanced` is whether the next record is later than the last. */
  takeChanges(timeAdvanced: boolean): MetaRecord[] {
    const domains = [...this.#changedDomains];
    this.#changedDomains.clear();
    const lists = domains.flatMap((domain) => domain.takeChanges(timeAdvanced));
    return [...this.takeDescriptors(), ...lists, ...this.#descriptions.splice(0)];
  }

  #checkName(name: string): void {
    if (!isMetricName(name)) {
      throw new RangeError(
        `metric name "${name}" must be dotted words, each a letter, then letters, digits or _`,
      );
    }
    const clash = this.#subtrees.has(name)
      ? name
      : prefixesOf(name).find((prefix) => this.#byName.has(prefix));
    if (clash) throw new PcpError(PM_ERR.NONLEAF, `${name}: ${clash} cannot be both a metric and a subtree`);
  }

  #resolve(options: MetricOptions): DeclaredMetric {
    const { name, type, instances, units = 'none' } = options;
    const isEvent = type === 'event' || type === 'highres_event';
    const { semantics = isEvent ? 'discrete' : 'instant' } = options;
    checkChoice(`the type of ${name}`, TYPE_CODES, type);
    checkChoice(`the semantics of ${name}`, SEMANTICS_CODES, semantics);
    if (instances && !(instances instanceof Instances && this.#domains.get(instances.indom) === instances)) {
      throw new PcpError(
        PM_ERR.INDOM,
        `the instances of ${name} must come from this archive's instanceDomain()`,
      );
    }
    // PCP expects a metric and its instances to share a domain.
    const domain = instances ? domainOf(instances.indom) : IMPORT_DOMAIN;
    const pmid = options.pmid ?? this.#byName.get(name)?.pmid ?? freeId(domain, name, this.#byPmid);
    if (instances && domain === IMPORT_DOMAIN && domainOf(pmid) !== domain) {
      throw new PcpError(PM_ERR.INDOM, `${name} needs a PMID in domain ${domain}, where its instances are`);
    }
    return {
      name,
      pmid: checkId('pmid', pmid),
      type,
      semantics,
      indom: instances?.indom ?? NO_INDOM,
      units: typeof units === 'number' ? units >>> 0 : parseUnits(units),
      catalogue: this,
      instances,
      isEvent,
      seenIn: 0,
      numberSet: { pmid, type, values: [{ instance: NO_INSTANCE, value: 0 }] },
    };
  }
}

/** A PMID's cluster and item fill the same bits as an indom's serial. */
function freeId(domain: number, name: string, taken: ReadonlyMap<unknown, unknown>): number {
  const serial = stableId(name, MAX_SERIAL, (candidate) => taken.has(packIndom(domain, candidate)));
  return packIndom(domain, serial);
}

function checkId(what: string, id: number): number {
  if (Number.isInteger(id) && id >= 0 && id <= packIndom(MAX_DOMAIN, MAX_SERIAL)) return id;
  throw new RangeError(`${what} ${id} is not a packed id with a domain from 0 to ${MAX_DOMAIN}`);
}

function checkChoice(what: string, choices: object, choice: string): void {
  if (Object.hasOwn(choices, choice)) return;
  throw new RangeError(`${what} must be one of ${Object.keys(choices).join(', ')}, not "${choice}"`);
}

function checkUnchanged(name: string, known: Descriptor, wanted: Descriptor): void {
  const field = (['type', 'semantics', 'units', 'indom', 'pmid'] as const).find(
    (key) => known[key] !== wanted[key],
  );
  if (!field) return;
  const message = `${name} cannot change its ${field} from ${known[field]} to ${wanted[field]} within an archive`;
  throw new PcpError(field === 'type' ? PM_ERR.LOGCHANGETYPE : PM_ERR.PMID, message);
}
