import type { Amount } from '../../series/amount.js';
import { kindOf } from '../../series/kinds/index.js';
import type { MetricSpec } from '../../series/metric-spec.js';
import { amountParser, scalerFor } from '../fields/numbers.js';
import { bounds, decimals, type Shape } from './layout.js';

/** What a plain parser might not leave as it is: escapes, padding, and what is not ASCII. */
const NOT_VERBATIM = /["\\\x7f-\xff]|^ | $/;

/** What a value of the line that last fitted gives a metric, or undefined if the reader must say. */
export type AmountReader = (view: DataView) => Amount | undefined;

export function amountReader(metric: MetricSpec, piece: number, shape: Shape): AmountReader {
  const { amountOf } = kindOf(metric);
  const parse = amountOf ?? amountParser(metric);
  const fromText: AmountReader = (view) => {
    const text = textAt(view, piece);
    // JSON's 1.0 and 1e3 are respelt on their way to text.
    const isVerbatim = shape === 'json scalar' ? String(Number(text)) === text : !NOT_VERBATIM.test(text);
    return isVerbatim ? parse(text) : undefined;
  };
  if (amountOf || metric.integer) return fromText;
  const scale = scalerFor(metric.scale);
  return (view) => {
    const value = decimals[piece] as number;
    return value < 0 ? fromText(view) : scale ? scale(value) : value;
  };
}

function textAt(view: DataView, piece: number): string {
  const start = bounds[2 * piece] as number;
  const end = bounds[2 * piece + 1] as number;
  // For a short text, this costs less than a call into Node.
  let text = '';
  if (end - start > 12)
    return Buffer.from(view.buffer, view.byteOffset + start, end - start).toString('latin1');
  for (let at = start; at < end; at++) text += String.fromCharCode(view.getUint8(at));
  return text;
}
