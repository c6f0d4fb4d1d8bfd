import type { Fields, Scalars } from '../fields/fields.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { csvParser, csvWalker } from './csv.js';
import { jsonParser } from './json.js';
import { logfmtParser } from './logfmt.js';
import { nagiosWalker } from './nagios.js';
import { columnParser, tableWalker, type TableState, type TableWalker } from './table.js';

export const NOT_JSON = 'it is not a JSON object or array';
export const NOTHING: readonly never[] = [];

/** Gives the wanted fields, or why the text is not in the format. */
export type FormatParser<Found = Fields> = (text: string, table: TableState) => Found | string;

export function scalarParser(spec: ExtractionSpec, wanted: readonly string[]): FormatParser<Scalars> {
  if (spec.format !== 'json') return formatParser(spec, wanted);
  const parse = jsonParser(wanted);
  return (text) => parse(text) ?? NOT_JSON;
}

/** For the formats whose fields are all text. */
export function formatParser(spec: ExtractionSpec, wanted: readonly string[]): FormatParser {
  switch (spec.format) {
    case 'logfmt': {
      const parse = logfmtParser(wanted);
      return (text) => parse(text) ?? 'it has no key=value';
    }
    case 'columns':
    case 'csv': {
      const parse = spec.format === 'csv' ? csvParser(spec, wanted) : columnParser(wanted);
      return (text, table) => parse(text, columnsOf(spec, table));
    }
    default:
      return () => NOTHING;
  }
}

export function columnsOf({ columns }: ExtractionSpec, table: TableState): readonly string[] {
  return columns ?? table.columns ?? NOTHING;
}

/** Undefined if no record bears on those after it. */
export function formatWalker(spec: ExtractionSpec): TableWalker | undefined {
  const format = spec.parse === undefined ? spec.format : undefined;
  if (format === 'csv') return csvWalker(spec);
  if (format === 'nagios') return nagiosWalker(spec);
  return format === 'columns' || spec.skip ? tableWalker(spec) : undefined;
}
