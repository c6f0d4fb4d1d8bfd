import { fitsType } from '../../model/values.js';
import type { Amount } from '../../series/amount.js';
import { kindOf } from '../../series/kinds/index.js';
import type { MetricSpec } from '../../series/metric-spec.js';
import { parseSize, parseTime, quantityParser } from './quantities.js';

const DECIMAL = /^\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)%?\s*$/i;
const WHOLE = /^\s*([+-]?\d{1,30})(?:\.0*)?%?\s*$/;
const HEX_OR_TRUTH = /^\s*(?:(0x[\da-f]{1,32})|(true)|false)\s*$/i;
export const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS }, (_, power) => Number(`1e${power}`));

const finite = (value: number): number | undefined => (Number.isFinite(value) ? value : undefined);

function parseHexOrTruth(text: string): bigint | undefined {
  const found = text.length > 2 ? HEX_OR_TRUTH.exec(text) : null;
  return found ? BigInt(found[1] ?? (found[2] ? 1 : 0)) : undefined;
}

/** Undefined unless the text is a number with no unit but `%`. */
function parseDecimal(text: string): number | undefined {
  // These are here since V8 folds no constant at the top of a bundle.
  const ZERO = 0x30;
  const POINT = 0x2e;
  // Most values are a few digits and perhaps a point. One division of two exact numbers rounds correctly.
  const { length } = text;
  let digits = 0;
  let point = 0;
  let at = 0;
  for (const end = length <= EXACT_DIGITS ? length : 0; at < end; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit >>> 0 <= 9) digits = digits * 10 + digit;
    else if (digit === POINT - ZERO && point === 0 && at > 0) point = at;
    else break;
  }
  if (at === 0 || at < length) return parseUnusualDecimal(text);
  return point === 0 ? digits : digits / (POWERS_OF_TEN[length - 1 - point] as number);
}

function parseUnusualDecimal(text: string): number | undefined {
  return finite(Number(DECIMAL.exec(text)?.[1] ?? parseHexOrTruth(text)));
}

function parseWhole(text: string): bigint | undefined {
  const digits = WHOLE.exec(text)?.[1];
  return digits ? BigInt(digits) : (parseHexOrTruth(text) ?? exactly(parseDecimal(text)));
}

function exactly(value: number | undefined): bigint | undefined {
  return value !== undefined && Number.isSafeInteger(value) ? BigInt(value) : undefined;
}

/** In seconds or bytes, if it has a unit. Without a metric to tell, `m` is minutes and `M` mebibytes. */
export function parseNumber(text: string): number | undefined {
  return parseDecimal(text) ?? parseTime(text) ?? parseSize(text);
}

/** Reads and scales a metric's values. It gives undefined for one that the metric cannot hold. */
export function amountParser(metric: MetricSpec): (text: string) => Amount | undefined {
  const parseBare = bareParser(metric);
  const parseQuantity = quantityParser(metric.unit);
  if (!parseQuantity) return parseBare;
  if (!metric.integer) return (text) => parseBare(text) ?? parseQuantity(text);
  const type = kindOf(metric).amountType;
  const rounded = (value: number | undefined): bigint | undefined => {
    const whole = value === undefined ? undefined : BigInt(Math.round(value));
    return whole !== undefined && fitsType(type, whole) ? whole : undefined;
  };
  return (text) => parseBare(text) ?? rounded(parseQuantity(text));
}

function bareParser(metric: MetricSpec): (text: string) => Amount | undefined {
  const { integer, scale = 1 } = metric;
  if (integer) {
    const [type, factor] = [kindOf(metric).amountType, BigInt(scale)];
    return (text) => {
      const value = parseWhole(text);
      return value !== undefined && fitsType(type, value * factor) ? value * factor : undefined;
    };
  }
  const scaled = scalerFor(scale);
  return scaled ? (text) => scaled(parseDecimal(text) ?? NaN) : parseDecimal;
}

/** Undefined if there is nothing to do. */
export function scalerFor(scale = 1): ((value: number) => number | undefined) | undefined {
  if (scale === 1) return undefined;
  // 9 * 0.001 lands just past a bucket at 0.009; 9 / 1000 lands on it.
  const inverse = Math.round(1 / scale);
  const [times, over] = 1 / inverse === scale ? [1, inverse] : [scale, 1];
  return (value) => finite((value * times) / over);
}
