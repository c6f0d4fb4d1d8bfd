import type { EventRecord } from '../model/events.js';
import type { Labels } from '../model/labels.js';
import type { Semantics, ValueType } from '../model/metric.js';
import type { Stamp } from '../model/stamp.js';
import type { UnitsName } from '../model/units.js';
import type { Scalar } from '../model/values.js';

export interface ArchiveOptions {
  /** 3 by default. Version 2 is for PCP before 6.0: it keeps microseconds, and ends in 2038. */
  readonly version?: 2 | 3;
  /** By default, this host's name. */
  readonly host?: string;
  /** What `-z` shows times in: `UTC`, `Asia/Tokyo`, `+05:30` or a `$TZ` value. By default, this host's zone. */
  readonly timezone?: string;
  /** Labels for everything in the archive. */
  readonly labels?: Labels;
  /** The files' permissions, less the umask; 0o644 by default. */
  readonly mode?: number;
  /** The size at which a new data volume starts; 1 GiB by default. */
  readonly volumeBytes?: number;
}

export interface Description {
  /** One line. */
  readonly help?: string;
  readonly longHelp?: string;
  readonly labels?: Labels;
}

export interface MetricOptions extends Description {
  readonly name: string;
  readonly type: ValueType;
  /** `instant` by default; `discrete` for events. */
  readonly semantics?: Semantics;
  /** A name, or PCP's packed word; `none` by default. */
  readonly units?: UnitsName | number;
  readonly instances?: InstanceDomain;
  /** By default it is derived from the name. Declaring a PMID again under another name adds an alias. */
  readonly pmid?: number;
}

export interface Metric {
  readonly name: string;
  readonly pmid: number;
  readonly type: ValueType;
}

export interface InstanceOptions {
  readonly name: string;
  /** By default it is derived from the name. */
  readonly id?: number;
  readonly labels?: Labels;
}

/** Changes apply from the next sample. */
export interface InstanceDomain {
  /** Adds an instance if it is new, and returns its id. */
  add(instance: string | InstanceOptions): number;
  remove(nameOrId: string | number): void;
  /** Makes these the only instances. */
  replace(instances: Iterable<string | InstanceOptions>): void;
}

/** An event metric takes records, or the bytes of an array that is already encoded. */
export type Value = Scalar | readonly EventRecord[];

/** A metric with instances takes pairs, such as a Map. Null says that it has no values. */
export type Reading =
  Value | Iterable<readonly [nameOrId: string | number, value: Value]> | { readonly error: number } | null;

/** A number counts milliseconds, as `Date.now()` does. */
export type Time = Stamp | Date | number;

export type Sample = Iterable<readonly [Metric, Reading]>;

/** A call that throws changes nothing: the archive stays valid, and can be written again. */
export interface Archive {
  /** Declares a metric, at any time. Declaring it again gives the same one. */
  metric(options: MetricOptions): Metric;
  /** The instance domain with this name, or with this PCP id. Asking again gives the same one. */
  instanceDomain(nameOrId: string | number, description?: Description): InstanceDomain;
  /** Adds one record. It is buffered until there are 64 KiB, or until `flush`, `mark` or `close`. */
  write(time: Time, sample: Sample): void;
  /** Says that nothing is known until the next sample. By default, 1 ms after the last one, if there is one. */
  mark(time?: Time): void;
  /** Writes what is buffered, so that readers see it and it outlives this process. */
  flush(): void;
  /** Flushes, and closes the files even if that fails. With no record, there are no files. */
  close(): void;
  /** The same as `close`, for `using`. */
  [Symbol.dispose](): void;
}
