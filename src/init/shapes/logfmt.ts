import { logfmtKeys, logfmtParser } from '../../extract/formats/logfmt.js';
import { rowOf, tableOf, type Row } from '../columns.js';
import { rulesForRows } from '../metrics.js';
import type { Rules } from '../rules.js';
import { shareOf, type Sample } from '../sample.js';

const MAX_KEYS = 100;

export function logfmtRow(line: string): Row {
  const keys = [...new Set(logfmtKeys(line))].slice(0, MAX_KEYS);
  return rowOf(keys, logfmtParser(keys)(line) ?? []);
}

/** Lines made of `key=value`. */
export function logfmt({ filled, kind }: Sample): Rules | undefined {
  const isPairs = (line: string): boolean => /^\s*[^\s="]+=/.test(line) && logfmtKeys(line).length > 1;
  if (shareOf(filled, isPairs) < 0.6) return undefined;
  return rulesForRows(tableOf(filled.filter(isPairs).map(logfmtRow)), kind, { format: 'logfmt' });
}
