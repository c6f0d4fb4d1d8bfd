import { LABEL_LEVELS, isLabelName, type LabelLevel, type Labels } from '../model/labels.js';

const MAX_LABELS = 254;
const MAX_JSON_BYTES = 0xffff;
const ENTRY_BYTES = 8;

export interface EncodedLabels {
  readonly count: number;
  /** Compact, and sorted by name so that readers can merge levels. */
  readonly json: Buffer;
  /** Where each name and value lies in the JSON. */
  readonly index: Buffer;
}

export function indexBytes(labels: Labels): number {
  return Object.keys(labels).length * ENTRY_BYTES;
}

/** One label set, as both PDUs and archives hold it. Throws a RangeError for a set that PCP cannot. */
export function encodeLabels(labels: Labels, level: LabelLevel): EncodedLabels {
  const names = Object.keys(labels).sort();
  if (names.length > MAX_LABELS) throw new RangeError(`${names.length} labels are more than ${MAX_LABELS}`);
  const index = Buffer.allocUnsafe(names.length * ENTRY_BYTES);
  let offset = '{'.length;
  const members = names.map((name, position) => {
    if (!isLabelName(name))
      throw new RangeError(`label name "${name}" must be a letter, then letters, digits or _`);
    const value = JSON.stringify(labels[name] ?? null);
    const valueAt = offset + `"${name}":`.length;
    const valueBytes = Buffer.byteLength(value);
    if (valueAt + valueBytes >= MAX_JSON_BYTES)
      throw new RangeError(`labels take over ${MAX_JSON_BYTES} bytes`);
    const entry = position * ENTRY_BYTES;
    index.writeUInt16BE(offset + 1, entry);
    index.writeUInt8(name.length, entry + 2);
    index.writeUInt8(LABEL_LEVELS[level], entry + 3);
    index.writeUInt16BE(valueAt, entry + 4);
    index.writeUInt16BE(valueBytes, entry + 6);
    offset = valueAt + valueBytes + ','.length;
    return `"${name}":${value}`;
  });
  return { count: names.length, json: Buffer.from(`{${members.join(',')}}`), index };
}
