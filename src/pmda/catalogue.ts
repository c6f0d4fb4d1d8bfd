import { PM_ERR, PcpError, messageOf } from '../model/errors.js';
import { NO_INDOM, packIndom, packPmid } from '../model/ids.js';
import { SEMANTICS_CODES, TYPE_CODES, isMetricName, prefixesOf, type Descriptor } from '../model/metric.js';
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

function found<Value>(value: Value | undefined, code: number): Value {
  if (value === undefined) throw new PcpError(code);
  return value;
}

/** The declared metrics, by id and by name. Lookups throw the PcpError that pmcd expects. */
export class Catalogue {
  readonly #byPmid = new Map<number, Entry>();
  readonly #byName = new Map<string, Entry>();
  readonly #indoms = new Map<number, InstanceDomain>();
  /** For each subtree, the full names directly below it. */
  readonly #children = new Map<string, Set<string>>();

  /** Throws for a declaration that PCP could not serve. */
  constructor(
    private readonly namespace: Namespace,
    metrics: readonly Metric[],
  ) {
    for (const subtree of [namespace.name, ...(namespace.subtrees ?? [])]) {
      if (!this.#children.has(subtree)) this.#children.set(subtree, new Set());
      this.#link(subtree);
    }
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
    return found(this.#indoms.get(indom), PM_ERR.INDOM);
  }

  isSubtree(name: string): boolean {
    return this.#children.has(name);
  }

  /** Full names; none for a metric. */
  childrenOf(name: string): string[] {
    return this.#byName.has(name) ? [] : [...found(this.#children.get(name), PM_ERR.NAME)];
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
    if (this.isSubtree(name) || [name, ...prefixesOf(name)].some((taken) => this.#byName.has(taken))) {
      throw new Error('another metric has that name, or one above or below it');
    }
    const pmid = packPmid(domain, id);
    const rival = this.#byPmid.get(pmid);
    if (rival) throw new Error(`${rival.metric.name} has the same id`);
    const indom = instances ? this.#addIndom(instances) : NO_INDOM;
    const entry = { metric, descriptor: { pmid, type, indom, semantics, units: parseUnits(units) } };
    this.#byPmid.set(pmid, entry);
    this.#byName.set(name, entry);
    this.#link(name);
  }

  #addIndom(instances: InstanceDomain): number {
    const indom = packIndom(this.namespace.domain, instances.serial);
    if ((this.#indoms.get(indom) ?? instances) !== instances) {
      throw new Error(`another instance domain has serial ${instances.serial}`);
    }
    this.#indoms.set(indom, instances);
    return indom;
  }

  #link(name: string): void {
    const path = [...prefixesOf(name), name];
    path.slice(0, -1).forEach((parent, depth) => {
      this.#children.set(
        parent,
        (this.#children.get(parent) ?? new Set<string>()).add(path[depth + 1] ?? name),
      );
    });
  }
}
