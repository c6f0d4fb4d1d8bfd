import { PM_ERR, PcpError, messageOf } from '../model/errors.js';
import { NO_INDOM, packIndom, packPmid } from '../model/ids.js';
import { SEMANTICS_CODES, TYPE_CODES, isMetricName, type Descriptor } from '../model/metric.js';
import { warnOfUnknownOptions } from '../model/options.js';
import { parseUnits } from '../model/units.js';
import type { InstanceDomain, Metric } from './metric.js';

export interface Entry {
  readonly metric: Metric;
  readonly descriptor: Descriptor;
}

export interface Namespace {
  /** The first word of every metric's name. */
  readonly name: string;
  readonly domain: number;
  /** Names that exist even with no metric below them, so that pmlogger can wait for some to appear. */
  readonly subtrees?: readonly string[];
}

const NAME_TAKEN = 'another metric has that name, or one above or below it';

const METRIC_OPTIONS: readonly (keyof Metric)[] = [
  'name',
  'id',
  'type',
  'semantics',
  'units',
  'help',
  'longHelp',
  'labels',
  'instances',
  'refresh',
  'read',
  'store',
];
const DOMAIN_OPTIONS: readonly (keyof InstanceDomain)[] = ['serial', 'help', 'labels', 'list'];

/** An object of a class has fields of its own, which are no options. */
function checkOptions(where: string, declaration: object, known: readonly string[]): void {
  if (declaration.constructor === Object) warnOfUnknownOptions(where, declaration, known);
}

const parentOf = (name: string): string => name.slice(0, name.lastIndexOf('.'));

function found<Value>(value: Value | undefined, code: number): Value {
  if (value === undefined) throw new PcpError(code);
  return value;
}

/** The declared metrics, by id and by name. Lookups throw the PcpError that pmcd expects. */
export class Catalogue {
  readonly #byPmid = new Map<number, Entry>();
  readonly #byName = new Map<string, Entry>();
  /** Each instance domain, by way of the first metric that has it. */
  readonly #byIndom = new Map<number, Metric>();
  /** For each subtree, the full names directly below it. */
  readonly #children = new Map<string, string[]>();
  /** Thousands of metrics have only a few units among them. */
  readonly #packedUnits = new Map<string, number>();

  /** Throws for a declaration that PCP could not serve. */
  constructor(
    private readonly namespace: Namespace,
    metrics: readonly Metric[],
  ) {
    for (const subtree of [namespace.name, ...(namespace.subtrees ?? [])]) this.#subtree(subtree);
    for (const metric of metrics) {
      try {
        this.#add(metric);
      } catch (cause) {
        throw new Error(`metric ${metric.name}: ${messageOf(cause)}`, { cause });
      }
    }
  }

  entry(pmid: number): Entry {
    return found(this.#byPmid.get(pmid), PM_ERR.PMID);
  }

  named(name: string): Entry {
    return found(this.#byName.get(name), this.isSubtree(name) ? PM_ERR.NONLEAF : PM_ERR.NAME);
  }

  indom(indom: number): InstanceDomain {
    return found(this.firstUserOf(indom).instances, PM_ERR.INDOM);
  }

  firstUserOf(indom: number): Metric {
    return found(this.#byIndom.get(indom), PM_ERR.INDOM);
  }

  isSubtree(name: string): boolean {
    return this.#children.has(name);
  }

  /** Full names; none for a metric. */
  childrenOf(name: string): readonly string[] {
    return this.#byName.has(name) ? [] : found(this.#children.get(name), PM_ERR.NAME);
  }

  leavesOf(name: string): string[] {
    return this.#byName.has(name) ? [name] : this.childrenOf(name).flatMap((child) => this.leavesOf(child));
  }

  #add(metric: Metric): void {
    const { name, id, type, semantics, units = 'none', instances } = metric;
    const { domain, name: root } = this.namespace;
    if (!isMetricName(name) || !name.startsWith(`${root}.`)) {
      throw new Error(
        `a name is "${root}." and then words of letters, digits and _, each starting with a letter`,
      );
    }
    if (!(type in TYPE_CODES && semantics in SEMANTICS_CODES)) throw new Error('unknown type or semantics');
    if (this.isSubtree(name) || this.#byName.has(name)) throw new Error(NAME_TAKEN);
    checkOptions(`the metric ${name}`, metric, METRIC_OPTIONS);
    const pmid = packPmid(domain, id);
    const rival = this.#byPmid.get(pmid);
    if (rival) throw new Error(`${rival.metric.name} has the same id`);
    const indom = instances ? this.#addIndom(metric, instances) : NO_INDOM;
    const entry = { metric, descriptor: { pmid, type, indom, semantics, units: this.#packUnits(units) } };
    this.#byPmid.set(pmid, entry);
    this.#byName.set(name, entry);
    this.#subtree(parentOf(name)).push(name);
  }

  #addIndom(metric: Metric, instances: InstanceDomain): number {
    const indom = packIndom(this.namespace.domain, instances.serial);
    const first = this.#byIndom.get(indom);
    if (first?.instances === instances) return indom;
    if (first) throw new Error(`another instance domain has serial ${instances.serial}`);
    checkOptions(`the instance domain of ${metric.name}`, instances, DOMAIN_OPTIONS);
    this.#byIndom.set(indom, metric);
    return indom;
  }

  #packUnits(units: string): number {
    const packed = this.#packedUnits.get(units) ?? parseUnits(units);
    this.#packedUnits.set(units, packed);
    return packed;
  }

  /** A subtree's children. If it is new, it is added, with those above it. */
  #subtree(name: string): string[] {
    const known = this.#children.get(name);
    if (known) return known;
    if (this.#byName.has(name)) throw new Error(NAME_TAKEN);
    if (name.includes('.')) this.#subtree(parentOf(name)).push(name);
    const children: string[] = [];
    this.#children.set(name, children);
    return children;
  }
}
