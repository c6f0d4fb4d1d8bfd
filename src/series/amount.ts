import { fitsType } from '../model/values.js';
import type { MetricSpec } from './metric-spec.js';

/** A bigint under `integer: true`, and otherwise a double. */
export type Amount = number | bigint;
export type Amounts = Float64Array | readonly Amount[];
export type AmountType = 'double' | 'i64' | 'u64';

export function zeroOf({ integer }: MetricSpec): Amount {
  return integer ? 0n : 0;
}

/** Both are of one type. An integer total wraps, as PCP expects of a counter; a double stays finite. */
export function addAmounts(a: Amount, b: Amount): Amount {
  if (typeof a === 'bigint') return BigInt.asUintN(64, a + (b as bigint));
  const sum = a + (b as number);
  return Number.isFinite(sum) ? sum : a;
}

/** Reads what `String` made of an amount, and throws if the metric could not have held it. */
export function loadAmount(text: string, { integer }: MetricSpec, type: AmountType): Amount {
  const value = integer && /^-?\d{1,20}$/.test(text) ? BigInt(text) : Number(text);
  const isOfType = integer ? typeof value === 'bigint' : Number.isFinite(value);
  if (isOfType && fitsType(type, value)) return value;
  throw new Error('has a bad value');
}
