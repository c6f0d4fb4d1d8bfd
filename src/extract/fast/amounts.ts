import type { Amount, Amounts } from '../../series/amount.js';
import { kindOf } from '../../series/kinds/index.js';
import type { MetricSpec } from '../../series/metric-spec.js';
import { amountParser, scalerFor } from '../fields/numbers.js';
import { cellAt, decimals, lastOddRows, lines, starts, textOf } from './grid.js';

/** What a plain parser might not leave as it is: escapes, padding, and what is not ASCII. */
const NOT_VERBATIM = /["\\\x7f-\xff]|^ | $/;
const QUOTE = 0x22;

/** What the first so many rows of a column give a metric: NaN for each about which the reader must say. */
export type AmountsReader = (rows: number) => { readonly amounts: Amounts; readonly areAllRead: boolean };

/** Whether the metric has a use for the grid's `decimals`. */
export function readsDoubles(metric: MetricSpec): boolean {
  return kindOf(metric).reads === 'amount' && !metric.integer;
}

export function amountsReader(metric: MetricSpec, column: number, isJson: boolean): AmountsReader {
  const first = cellAt(column, 0);
  const parse = kindOf(metric).amountOf ?? amountParser(metric);
  const fromText = (row: number): Amount => {
    const text = textOf(first + row);
    const isScalar = isJson && lines[(starts[first + row] as number) - 1] !== QUOTE;
    // JSON's 1.0 and 1e3 are respelt on their way to text.
    const isVerbatim = isScalar ? String(Number(text)) === text : !NOT_VERBATIM.test(text);
    return (isVerbatim ? parse(text) : undefined) ?? NaN;
  };
  if (!readsDoubles(metric)) {
    return (rows) => {
      const amounts: Amount[] = [];
      for (let row = 0; row < rows; row++) amounts.push(fromText(row));
      return { amounts, areAllRead: false };
    };
  }
  const scale = scalerFor(metric.scale);
  return (rows) => {
    const amounts = decimals.slice(first, first + rows);
    if (!scale && (lastOddRows[column] as number) < 0) return { amounts, areAllRead: true };
    for (let row = 0; row < rows; row++) {
      const decimal = amounts[row] as number;
      if (decimal < 0) amounts[row] = fromText(row) as number;
      else if (scale) amounts[row] = scale(decimal) ?? NaN;
    }
    return { amounts, areAllRead: false };
  };
}
