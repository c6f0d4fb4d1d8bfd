import { isObject, parseDocument } from '../formats/json.js';

/** The fields of a line from `journalctl --output=json`, as text. */
export function journalEntry(line: string): Record<string, string> | undefined {
  const entry = parseDocument(line);
  if (!isObject(entry) || typeof entry.__CURSOR !== 'string') return undefined;
  for (const name in entry) entry[name] = textOf(entry[name]);
  return entry as Record<string, string>;
}

/** A value with a control character or bad UTF-8 comes as its bytes, and a repeated field as a list of its values. */
function textOf(value: unknown): string {
  if (!Array.isArray(value)) return typeof value === 'string' ? value : '';
  return typeof value[0] === 'number' ? Buffer.from(value as number[]).toString() : textOf(value[0]);
}
