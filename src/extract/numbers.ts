import { fitsType } from '../model/values.js';
import type { MetricSpec } from './spec.js';

export type Amount = number | bigint;

const DECIMAL = /^\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)%?\s*$/i;
const WHOLE = /^\s*([+-]?\d{1,30})(?:\.0*)?%?\s*$/;
const EXACT_DIGITS = 15;
const ZERO = 0x30;
const POINT = 0x2e;

/** NaN unless the text is a decimal number, with or without a `%`. */
function parseDecimal(text: string): number {
  // Most values are a few digits and perhaps a point. One division of two exact numbers rounds correctly.
  let digits = 0;
  let divisor = 0;
  let at = 0;
  for (; at < text.length && at < EXACT_DIGITS; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= ZERO + 9) {
      digits = digits * 10 + (code - ZERO);
      divisor *= 10;
    } else if (code === POINT && divisor === 0 && at > 0) divisor = 1;
    else break;
  }
  if (at > 0 && at === text.length) return divisor > 1 ? digits / divisor : digits;
  return Number(DECIMAL.exec(text)?.[1]);
}

function parseWhole(text: string): bigint | undefined {
  const digits = WHOLE.exec(text)?.[1];
  if (digits) return BigInt(digits);
  const value = parseDecimal(text);
  return Number.isSafeInteger(value) ? BigInt(value) : undefined;
}

export function amountType({ type, integer }: MetricSpec): 'double' | 'i64' | 'u64' {
  if (type === 'count') return 'u64';
  if (!integer) return 'double';
  return type === 'gauge' ? 'i64' : 'u64';
}

/** Reads and scales a metric's values. It gives undefined for one that the metric cannot hold. */
export function amountParser(metric: MetricSpec): (text: string) => Amount | undefined {
  const { integer, scale = 1 } = metric;
  if (integer) {
    const [type, factor] = [amountType(metric), BigInt(scale)];
    return (text) => {
      const value = parseWhole(text);
      return value !== undefined && fitsType(type, value * factor) ? value * factor : undefined;
    };
  }
  // 9 * 0.001 lands just past a bucket at 0.009; 9 / 1000 lands on it.
  const inverse = Math.round(1 / scale);
  const [times, over] = 1 / inverse === scale ? [1, inverse] : [scale, 1];
  return (text) => {
    const value = (parseDecimal(text) * times) / over;
    return Number.isFinite(value) ? value : undefined;
  };
}

/** Both are of one kind. An integer total wraps, as PCP expects of a counter; a double stays finite. */
export function addAmounts(a: Amount, b: Amount): Amount {
  if (typeof a === 'bigint') return BigInt.asUintN(64, a + (b as bigint));
  const sum = a + (b as number);
  return Number.isFinite(sum) ? sum : a;
}
