import type { Labels } from '../model/labels.js';
import type { Slot } from './encode.js';
import type { Described, MetricSpec } from './format.js';

/** A set of instances. Metrics that are given the same object share it. */
export interface InstanceDomain<Name extends string = string> extends Described {
  /** Its id within the file, from 1 to 1023. */
  readonly serial: number;
  /** Those that exist from the start. Their ids count from 0, so add new names at the end. */
  readonly names: readonly Name[];
  /** The most that there may be, with those that `addInstance` adds. By default there is no room for more. */
  readonly max?: number;
  /** Takes the place of an instance that cannot be added. */
  readonly fallback?: NoInfer<Name>;
  readonly instanceLabels?: Partial<Readonly<Record<NoInfer<Name>, Labels>>>;
}

/** Declares a set of instances that has labels, grows, or serves several metrics. */
export function instanceDomain<const Name extends string = never>(
  domain: InstanceDomain<Name>,
): InstanceDomain<Name> {
  return domain;
}

export type Instances = readonly string[] | InstanceDomain | undefined;

export interface MetricOptions<Given extends Instances = Instances> extends Described {
  /** Its id within the file, from 0 to 1023. Archives keep it, so never give it to another metric. */
  readonly item: number;
  readonly instances?: Given;
}

/** A metric with instances. Keep the handles that it gives, and an update needs no lookup. */
export interface Family<Handle, Name extends string> {
  instance(name: Name): Handle;
  /** The instance of any name, added if it is new. One that cannot be added gives the fallback, or throws. */
  addInstance(name: string): Handle;
}

/** What `metrics` holds for a declaration: the handle itself, unless it has instances. */
export type Metric<Handle, Given extends Instances> = Given extends readonly string[]
  ? Family<Handle, Given[number]>
  : Given extends InstanceDomain
    ? Family<Handle, Given['names'][number]>
    : Handle;

/** One PCP metric of a declaration. Only a histogram has several; they take consecutive items. */
export interface Part extends Pick<MetricSpec, 'type' | 'semantics' | 'units'> {
  readonly suffix?: string;
  /** Whether it has no value until one is set, in a file that has sentinels. */
  readonly clearable?: boolean;
  /** Divides each instance. */
  readonly buckets?: readonly { readonly name: string; readonly labels?: Labels }[];
}

/** Where the values of one handle lie. */
export interface Place {
  readonly memory: ArrayBuffer;
  readonly shared: boolean;
  readonly sentinel: boolean;
  /** For each part in turn: one, or one for each bucket. */
  readonly slots: readonly [Slot, ...Slot[]];
}

/** What `counter`, `gauge` and the others return. It holds no state, so it can serve any number of files. */
export interface Declaration<Result = unknown> {
  readonly options: MetricOptions;
  readonly parts: readonly Part[];
  /** Whether only one thread can update it. */
  readonly exclusive?: boolean;
  readonly bind: (place: Place) => unknown;
  /** Never set: it carries the type of the opened metric. */
  readonly result?: Result;
}
