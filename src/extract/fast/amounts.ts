import type { Amount, Amounts } from '../../series/amount.js';
import { kindOf } from '../../series/kinds/index.js';
import type { MetricSpec } from '../../series/metric-spec.js';
import { amountParser, scalerFor } from '../fields/numbers.js';
import { ODD, type Column } from './columns.js';
import { cellAt, decimals, lastOddRows } from './grid.js';

/** What the first so many rows of a column give a metric: NaN for each about which the reader must say. */
export type AmountsReader = (rows: number) => { readonly amounts: Amounts; readonly areAllRead: boolean };

export function amountsReader(metric: MetricSpec, column: Column): AmountsReader {
  const { amountOf, reads } = kindOf(metric);
  const parse = amountOf ?? amountParser(metric);
  const fromText = (row: number): Amount => {
    const value = column.valueAt(row);
    return value === ODD || value === undefined ? NaN : (parse(String(value)) ?? NaN);
  };
  if (reads === 'text' || metric.integer) {
    return (rows) => {
      const amounts: Amount[] = [];
      for (let row = 0; row < rows; row++) amounts.push(fromText(row));
      return { amounts, areAllRead: false };
    };
  }
  column.isNumber = true;
  const first = cellAt(column.index, 0);
  const scale = scalerFor(metric.scale);
  return (rows) => {
    const amounts = decimals.slice(first, first + rows);
    if (!scale && (lastOddRows[column.index] as number) < 0) return { amounts, areAllRead: true };
    for (let row = 0; row < rows; row++) {
      const decimal = amounts[row] as number;
      if (decimal < 0) amounts[row] = fromText(row) as number;
      else if (scale) amounts[row] = scale(decimal) ?? NaN;
    }
    return { amounts, areAllRead: false };
  };
}
