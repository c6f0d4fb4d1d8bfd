import { PM_ERR, PcpError } from '../model/errors.js';
import type { Labels } from '../model/labels.js';
import type { Instance } from '../model/metric.js';
import { encodeLabels, type EncodedLabels } from '../wire/labels.js';
import type { MetaRecord } from './meta-records.js';
import { stableId } from './stable-id.js';
import type { InstanceDomain, InstanceOptions } from './types.js';

/** A negative id would make the archive unreadable. */
const MAX_INSTANCE_ID = 2 ** 31 - 1;

interface Member extends Instance {
  readonly labels?: EncodedLabels;
  /** The number of the last reading that had this instance, to notice cheaply when one reading has it twice. */
  seenIn: number;
}

/** Each member under both its name and its id. */
type Members = Map<string | number, Member>;

/** One instance domain: who is in it now, and what `.meta` has yet to be told. */
export class Instances implements InstanceDomain {
  #members: Members = new Map();
  #written: readonly Member[] = [];

  constructor(
    readonly indom: number,
    private readonly onChange: (instances: Instances) => void,
  ) {}

  find(nameOrId: string | number): Member | undefined {
    return this.#members.get(nameOrId);
  }

  add(instance: string | InstanceOptions): number {
    const { id } = this.#admit(this.#members, instance);
    this.onChange(this);
    return id;
  }

  remove(nameOrId: string | number): void {
    const member = this.find(nameOrId);
    if (!member) return;
    this.#members.delete(member.name);
    this.#members.delete(member.id);
    this.onChange(this);
  }

  replace(instances: Iterable<string | InstanceOptions>): void {
    const members: Members = new Map();
    for (const instance of instances) this.#admit(members, instance);
    this.#members = members;
    this.onChange(this);
  }

  /**
   * The records that bring `.meta` up to date. Of two lists with one stamp PCP keeps the later, so until time
   * has advanced, those who left stay listed for the sake of the samples that they are in.
   */
  takeChanges(timeAdvanced: boolean): MetaRecord[] {
    const before = this.#written;
    const leavers = timeAdvanced ? [] : before.filter(({ id, name }) => !this.find(id) && !this.find(name));
    if (leavers.length > 0) this.onChange(this);
    const instances = [...new Set(this.#members.values()), ...leavers];
    const same = instances.length === before.length && instances.every((member, at) => member === before[at]);
    // Readers ignore an empty list.
    if (same || instances.length === 0) return [];
    this.#written = instances;
    const list = { kind: 'instances', indom: this.indom, instances } as const;
    const sets = instances.flatMap(({ id, labels }) => (labels ? [{ instance: id, labels }] : []));
    return sets.length > 0 ? [list, { kind: 'labels', level: 'instances', id: this.indom, sets }] : [list];
  }

  #admit(members: Members, instance: string | InstanceOptions): Member {
    const options = typeof instance === 'string' ? { name: instance } : instance;
    const { name } = options;
    const known = members.get(name) ?? this.find(name);
    const id =
      options.id ?? known?.id ?? stableId(name, MAX_INSTANCE_ID, (id) => members.has(id) || !!this.find(id));
    checkInstance(members, { id, name });
    const labels = options.labels ? encodeInstanceLabels(options.labels) : known?.labels;
    const same = known?.id === id && known.labels?.json.toString() === labels?.json.toString();
    const member = same ? known : { id, name, labels, seenIn: 0 };
    members.set(name, member).set(id, member);
    return member;
  }
}

function encodeInstanceLabels(labels: Labels): EncodedLabels | undefined {
  return Object.keys(labels).length > 0 ? encodeLabels(labels, 'instances') : undefined;
}

function checkInstance(members: Members, { id, name }: Instance): void {
  if (name === '' || name.includes('\0'))
    throw new RangeError('an instance name cannot be empty or hold a NUL');
  if (!Number.isInteger(id) || id < 0 || id > MAX_INSTANCE_ID) {
    throw new RangeError(`the id of instance "${name}" must be from 0 to ${MAX_INSTANCE_ID}, not ${id}`);
  }
  const rival = members.get(name) ?? members.get(id);
  if (rival && (rival.id !== id || rival.name !== name)) {
    throw new PcpError(PM_ERR.INST, `instance ${id} "${name}" clashes with ${rival.id} "${rival.name}"`);
  }
}
