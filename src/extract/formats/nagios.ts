// A plugin prints a line of status, then any lines of text. Performance data follows a `|` on the first line, and
// from the next `|` it runs to the end of the output.
import type { ExtractionSpec } from '../spec/spec.js';
import { tableWalker, type TableState, type TableWalker } from './table.js';

export const NAGIOS_FIELDS = ['label', 'value', 'warning', 'critical', 'min', 'max', 'unit'] as const;

export type PerformanceItem = Record<(typeof NAGIOS_FIELDS)[number], string | undefined>;

/** Some plugins leave out the quotes around a label with spaces, and Nagios takes those too. */
const ITEM = /\s*(?:'((?:[^']|'')*)'|([^=\s][^=]*))=(\S*)/gy;
const UNIT = /^[-+]?[\d.,]+(?:e[-+]?\d+)?(.*)$/i;

function partAfter(line: string, part: TableState['plugin']): TableState['plugin'] {
  return part === 'data' || (part && line.includes('|')) ? 'data' : 'text';
}

/** Keeps track of which part of the output the input is in. */
export function nagiosWalker(spec: ExtractionSpec): TableWalker {
  const walk = tableWalker(spec);
  return (line, table) => {
    const step = walk(line, table);
    const plugin = partAfter(line, table.plugin);
    return step ?? (plugin === table.plugin ? undefined : { table: { ...table, plugin } });
  };
}

/** `inData` says that the first line needs no `|`. */
export function performanceItems(record: string, inData: boolean): PerformanceItem[] {
  let part: TableState['plugin'] = inData ? 'data' : undefined;
  return record.split('\n').flatMap((line) => {
    part = partAfter(line, part);
    const bar = line.indexOf('|');
    return bar >= 0 || part === 'data' ? itemsOf(line.slice(bar + 1)) : [];
  });
}

function itemsOf(data: string): PerformanceItem[] {
  return Array.from(data.matchAll(ITEM), ([, quoted, bare, numbers = '']) => {
    const [value, warning, critical, min, max] = numbers
      .replace(/,$/, '')
      .split(';', 5)
      .map((part) => part || undefined);
    const unit = UNIT.exec(value ?? '')?.[1];
    const label = quoted?.replaceAll("''", "'") ?? bare;
    // `c` marks a counter, and is no unit of measure.
    return { label, value: unit === 'c' ? value?.slice(0, -1) : value, warning, critical, min, max, unit };
  });
}
