import Table from 'cli-table3';
import { printable } from '../model/text.js';

/** A list gives one line for each of its items. Numbers align right. */
export type Cell = string | number | bigint | readonly string[];

/** A table for people, ending in a newline. Cells may hold anyone's text. */
export function formatTable(head: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const table = new Table({ head: head.map(printable), style: { head: [], border: [], compact: true } });
  for (const row of rows) table.push(row.map(formatCell));
  return `${table.toString()}\n`;
}

function formatCell(cell: Cell): Table.Cell {
  if (typeof cell === 'string') return printable(cell);
  if (typeof cell === 'object') return cell.map(printable).join('\n');
  return { content: String(cell), hAlign: 'right' };
}
