import type { Labels } from '../../model/labels.js';
import { warnOfUnknownOptions } from '../../model/options.js';
import { instanceName } from '../../model/series-key.js';
import type { Attachment } from '../attachment.js';
import { refuse } from '../check.js';
import type { Family, InstanceDomain, LabelledFamily, LabelValues } from '../declaration.js';
import { capacityOf, type PlannedMetric } from '../plan.js';
import { Tracked } from '../site.js';
import type { Roster } from './roster.js';

interface Member {
  readonly name: string;
  readonly handle: Tracked<unknown>;
}

/** One metric's handles by name. Names that another instance stands in for are not kept, as they may be endless. */
class Instances {
  protected readonly members = new Map<string, Member>();

  constructor(
    private readonly attachment: Attachment,
    protected readonly metric: PlannedMetric,
    private readonly domain: InstanceDomain,
  ) {}

  protected get roster(): Roster {
    return this.attachment.rosterOf(this.domain);
  }

  /** The member that updates of this name count under, which is added if it can be. */
  protected admit(wanted: string, labels?: Labels): Member {
    const { name } = this.roster.findOrAdd(wanted, labels);
    let member = this.members.get(name);
    if (member) return member;
    if (this.members.size >= 2 * capacityOf(this.domain)) this.forgetRemoved();
    const site = this.attachment.siteOf(this.metric, name, labels);
    const handle = this.metric.declaration.bind(site);
    this.members.set(name, (member = { name, handle: new Tracked(site, () => handle) }));
    return member;
  }

  protected forgetRemoved(): void {
    for (const { name, handle } of this.members.values()) if (!handle.ifPresent()) this.members.delete(name);
    // A closed file takes any number of names.
    if (this.members.size > capacityOf(this.domain)) this.members.clear();
  }
}

export class NamedInstances extends Instances implements Family<unknown, string> {
  instance(name: string): unknown {
    const handle = this.members.get(name)?.handle.ifPresent();
    if (handle) return handle;
    if (this.roster.find(name) === undefined)
      refuse(`the metric "${this.metric.name}" has no instance "${name}"`);
    return this.admit(name).handle.get();
  }

  addInstance(name: string): unknown {
    return this.members.get(name)?.handle.ifPresent() ?? this.admit(name).handle.get();
  }

  removeInstance(name: string): boolean {
    return this.roster.remove(name);
  }
}

/** A map for each label in turn, and then a handle, so that finding a known instance builds no string. */
type Tree = Map<unknown, unknown>;

export class LabelledInstances extends Instances implements LabelledFamily<unknown, string> {
  private readonly by = this.metric.by!;
  private readonly tree: Tree = new Map();

  /** If another worker has removed the instance, the handle's next update adds it again. */
  labels(values: LabelValues): unknown {
    const { by } = this;
    let node: unknown = this.tree;
    for (let depth = 0; node !== undefined && depth < by.length; depth++)
      node = (node as Tree).get(this.read(values, by[depth]!));
    return node ?? this.add(values);
  }

  remove(values: LabelValues): boolean {
    const wasThere = this.roster.remove(instanceName(this.textsOf(values)));
    if (wasThere) this.plant(values, undefined);
    return wasThere;
  }

  protected override forgetRemoved(): void {
    super.forgetRemoved();
    this.tree.clear();
  }

  private add(values: LabelValues): unknown {
    const texts = this.textsOf(values);
    const name = instanceName(texts);
    const labels: Record<string, string> = {};
    this.by.forEach((label, index) => (labels[label] = texts[index]!));
    const member = this.admit(name, labels);
    const handle = member.handle.get();
    if (member.name === name) this.plant(values, handle);
    return handle;
  }

  private plant(values: LabelValues, handle: unknown): void {
    const keys: unknown[] = this.by.map((label) => this.read(values, label));
    // An object, as a parsed query string can hold, would be a new key each time.
    if (keys.some((key) => Object(key) === key)) return;
    const last = keys.pop();
    let node = this.tree;
    for (const key of keys) node = (node.get(key) ?? node.set(key, new Map()).get(key)) as Tree;
    node.set(last, handle);
  }

  private textsOf(values: LabelValues): string[] {
    warnOfUnknownOptions(`${this.metric.name}.labels()`, values, this.by);
    return this.by.map((label) => String(this.read(values, label)));
  }

  private read(values: LabelValues, label: string): string | number | boolean {
    return (
      values[label] ?? (label in values ? '' : refuse(`"${this.metric.name}" needs the label "${label}"`))
    );
  }
}
