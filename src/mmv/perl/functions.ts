import { messageOf } from '../../model/errors.js';
import { packUnits } from '../../model/units.js';
import type { Amount } from '../cells.js';
import { wallMicroseconds } from '../elapsed-cell.js';
import type { Atom } from './atom.js';
import { PerlHandle } from './handle.js';
import type { PerlIndom, PerlMetric } from './spec.js';

export type { PerlIndom, PerlMetric };

// As in Perl, nothing happens without a handle, so a program runs on where it cannot publish.
type Handle = PerlHandle | undefined;
type InstanceName = string | number | null | undefined;

function need(atom: Atom | null | undefined): Atom {
  if (!atom)
    throw new TypeError('the value is undefined: mmv_lookup_value_desc did not find that metric or instance');
  return atom;
}

/** Publishes a file with all values at zero. If it cannot, it warns with the reason and returns `undefined`. */
export function mmv_stats_init(
  name: string,
  cluster: number,
  flags: number,
  metrics: readonly PerlMetric[],
  indoms: readonly PerlIndom[] = [],
): Handle {
  try {
    return new PerlHandle(name, cluster, flags, metrics, indoms);
  } catch (error) {
    process.emitWarning(`mmv_stats_init failed: ${messageOf(error)}`);
    return undefined;
  }
}

/** Lets go of the file, and removes it if it has `MMV_FLAG_PROCESS`. The handle knows its name. */
export const mmv_stats_stop: (handle: Handle, name?: string) => void = (handle) => handle?.close();

export function mmv_units(
  dimSpace: number,
  dimTime: number,
  dimCount: number,
  scaleSpace: number,
  scaleTime: number,
  scaleCount: number,
): number {
  return packUnits({ dimSpace, dimTime, dimCount, scaleSpace, scaleTime, scaleCount }) | 0;
}

/** Units with an `MMV_UNIT_*` and its scale, which PCP understands from version 7.2. */
export function mmv_extraunits(
  dimSpace: number,
  dimTime: number,
  dimCount: number,
  scaleSpace: number,
  scaleTime: number,
  scaleCount: number,
  extraUnit: number,
  extraScale: number,
): number {
  const extra = ((extraUnit & 0x1f) << 3) | (extraScale & 0x7);
  return mmv_units(dimSpace, dimTime, dimCount, scaleSpace, scaleTime, scaleCount) | extra;
}

export function mmv_lookup_value_desc(
  handle: Handle,
  metric: string,
  instance?: InstanceName,
): Atom | undefined {
  return handle?.find(metric, instance);
}

export function mmv_inc_value(handle: Handle, atom: Atom | undefined, amount: Amount): void {
  if (handle) need(atom).add(amount);
}

export function mmv_set_value(handle: Handle, atom: Atom | undefined, value: Amount): void {
  if (handle) need(atom).set(value);
}

export function mmv_inc_atomvalue(handle: Handle, atom: Atom | undefined, other: Atom | undefined): void {
  if (handle) need(atom).add(need(atom).reinterpret(need(other)));
}

export function mmv_set_atomvalue(handle: Handle, atom: Atom | undefined, other: Atom | undefined): void {
  if (handle) need(atom).set(need(atom).reinterpret(need(other)));
}

/** Text over 254 bytes is ignored. */
export function mmv_set_string(handle: Handle, atom: Atom | undefined, text: string): void {
  if (handle) need(atom).setText(String(text));
}

export function mmv_stats_add(handle: Handle, metric: string, instance: InstanceName, amount: Amount): void {
  handle?.find(metric, instance)?.add(amount);
}

export function mmv_stats_inc(handle: Handle, metric: string, instance?: InstanceName): void {
  mmv_stats_add(handle, metric, instance, 1);
}

export function mmv_stats_set(handle: Handle, metric: string, instance: InstanceName, value: Amount): void {
  handle?.find(metric, instance)?.set(value);
}

export function mmv_stats_set_string(
  handle: Handle,
  metric: string,
  instance: InstanceName,
  text: string,
): void {
  handle?.find(metric, instance)?.setText(String(text));
}

export function mmv_stats_add_fallback(
  handle: Handle,
  metric: string,
  instance: InstanceName,
  fallback: InstanceName,
  amount: Amount,
): void {
  (handle?.find(metric, instance) ?? handle?.find(metric, fallback))?.add(amount);
}

export function mmv_stats_inc_fallback(
  handle: Handle,
  metric: string,
  instance: InstanceName,
  fallback: InstanceName,
): void {
  mmv_stats_add_fallback(handle, metric, instance, fallback, 1);
}

/** Starts timing the atom, or without one the value named, and returns it for `mmv_stats_interval_end`. */
export function mmv_stats_interval_start(
  handle: Handle,
  atom: Atom | null | undefined,
  metric = '',
  instance?: InstanceName,
): Atom | undefined {
  const timed = handle && (atom ?? handle.find(metric, instance));
  timed?.startInterval(wallMicroseconds());
  return timed;
}

export function mmv_stats_interval_end(handle: Handle, atom: Atom | undefined): void {
  if (handle) need(atom).endInterval(wallMicroseconds());
}
