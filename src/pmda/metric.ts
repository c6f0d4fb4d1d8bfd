import type { MetricId } from '../model/ids.js';
import type { Labels } from '../model/labels.js';
import type { Instance, Semantics, ValueType } from '../model/metric.js';
import type { Stamp } from '../model/stamp.js';
import type { Scalar } from '../model/values.js';
import type { PackedEvents } from '../wire/encode-values.js';

/** Who pmcd says that a client is. */
export interface Identity {
  readonly uid: number;
  readonly gid: number;
  readonly pid?: number;
}

/** One connection to pmcd. No other client is ever the same object, so it is safe as a key. */
export interface Client {
  /** Undefined for an anonymous client, such as one on plain TCP. */
  readonly identity: Identity | undefined;
}

export interface LabelledInstance extends Instance {
  readonly labels?: Labels;
}

export interface InstanceDomain<Member extends LabelledInstance = LabelledInstance> {
  readonly serial: number;
  readonly help?: string;
  readonly labels?: Labels;
  /** Called for each request, so the members may change at any time. No two may have the same id. */
  list(client: Client): Eventually<readonly Member[]>;
}

export type AgentEvent =
  | {
      readonly stamp: Stamp;
      /** From `EVENT_FLAGS`. */
      readonly flags: number;
      /** Each parameter is a metric of the same agent, with its value. */
      readonly parameters: readonly (readonly [Metric, Scalar])[];
    }
  | { readonly stamp: Stamp; readonly missed: number };

type ScalarOf<Type extends ValueType> = Type extends 'i64' | 'u64'
  ? bigint | number
  : Type extends 'string'
    ? string
    : Type extends 'bytes' | 'event' | 'highres_event'
      ? Uint8Array
      : number;

export type ValueOf<Type extends ValueType> = Type extends 'event' | 'highres_event'
  ? readonly AgentEvent[] | PackedEvents
  : ScalarOf<Type>;

type Eventually<Result> = Result | Promise<Result>;

export interface Stored<Type extends ValueType, Member> {
  readonly instance: Member;
  /** For an event metric, the bytes of the string that `pmval -x` stores. */
  readonly value: ScalarOf<Type>;
}

/**
 * A metric, declared once: its descriptor, name, help and labels all come from here.
 * A callback that throws a `PcpError` gives the client that code.
 */
export interface Metric<
  Type extends ValueType = ValueType,
  Member extends LabelledInstance = LabelledInstance,
> {
  /** In full, starting with the agent's name. */
  readonly name: string;
  /** Written out, because archives keep it. */
  readonly id: MetricId;
  readonly type: Type;
  readonly semantics: Semantics;
  /** Such as `count`, `Kbyte` or `byte/sec`. The default is `none`. */
  readonly units?: string;
  /** One line. */
  readonly help: string;
  readonly longHelp?: string;
  readonly labels?: Labels;
  readonly instances?: InstanceDomain<Member>;
  /** Called once in each fetch, before any metric is read, with the instances that the client wants. */
  refresh?(client: Client, wanted: readonly Member[]): Eventually<void>;
  /** Undefined means no value. An event parameter needs no `read`. */
  read?(client: Client, instance: Member): Eventually<ValueOf<Type> | undefined>;
  /** Without it, a store is refused. pmcd's own rules aside, checking the client's identity is up to this function. */
  store?(client: Client, values: readonly Stored<Type, Member>[]): Eventually<void>;
}

/** Does nothing at run time: it lets `type` decide what `read` may return. */
export function defineMetric<Type extends ValueType, Member extends LabelledInstance = LabelledInstance>(
  metric: Metric<Type, Member>,
): Metric<Type, Member> {
  return metric;
}

/** The metrics' help in the format of PCP's `help` files. */
export function helpText(metrics: readonly Metric[]): string {
  return metrics
    .map(({ name, help, longHelp }) => `@ ${name} ${help}\n${longHelp ? `${longHelp}\n` : ''}`)
    .join('\n');
}
