import type { Labels, LabelValue } from '../model/labels.js';
import { warnOfUnknownOptions } from '../model/options.js';
import type { Described, MetricSpec } from './format.js';
import type { Site } from './site.js';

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

export type LabelNames = readonly string[] | undefined;

export interface MetricOptions<
  Given extends Instances = Instances,
  By extends LabelNames = LabelNames,
> extends Described {
  /** Its id within the file, from 0 to 1023. Archives keep it, so never give it to another metric. */
  readonly item: number;
  readonly instances?: Given;
  /** In place of `instances`: the names of labels. Each combination of their values is an instance. */
  readonly by?: By;
  /** With `by`, the most combinations: by default 100. The rest count under one more instance, `overflow`. */
  readonly max?: number;
}

/** `own` are the options that only this kind of metric has. */
export function warnOfUnknownMetricOptions(
  kind: string,
  options: MetricOptions,
  own: readonly string[],
): void {
  const common = ['item', 'instances', 'by', ...(options.by ? ['max'] : []), 'help', 'description', 'labels'];
  warnOfUnknownOptions(`${kind}({ item: ${options.item} })`, options, [...common, ...own]);
}

/** A metric with instances. Keep the handles that it gives, and an update needs no lookup. */
export interface Family<Handle, Name extends string> {
  instance(name: Name): Handle;
  /** The instance of any name, added if it is new. One that cannot be added gives the fallback, or throws. */
  addInstance(name: string): Handle;
  /** Drops an added instance from every metric of its domain. False if there is none of that name. */
  removeInstance(name: string): boolean;
}

/** Each value is taken as text. `null` and `undefined` are empty text. */
export type LabelValues<Name extends string = string> = Readonly<Record<Name, LabelValue | undefined>>;

/** A metric that was declared with `by`. */
export interface LabelledFamily<Handle, Name extends string> {
  /** The instance that has these values, added if it is new. One that cannot be added gives `overflow`. */
  labels(values: LabelValues<Name>): Handle;
  /** Drops that instance, which makes room for another. False if there is none. */
  remove(values: LabelValues<Name>): boolean;
}

/** What `metrics` holds for a declaration: the handle itself, unless it has instances. */
export type Metric<Handle, Given extends Instances, By extends LabelNames> = By extends readonly string[]
  ? LabelledFamily<Handle, By[number]>
  : Given extends readonly string[]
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

/** What `counter`, `gauge` and the others return. It holds no state, so it can serve any number of files. */
export interface Declaration<Result = unknown> {
  readonly options: MetricOptions;
  readonly parts: readonly Part[];
  /** Whether only one thread can update it. */
  readonly exclusive?: boolean;
  readonly bind: (site: Site) => unknown;
  /** Never set: it carries the type of the opened metric. */
  readonly result?: Result;
}
