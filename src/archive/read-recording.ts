import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Stamp } from '../model/stamp.js';
import { ByteReader, MalformedError } from '../wire/byte-reader.js';
import { readValueSets, type RawValueSet } from '../wire/decode-values.js';
import type { Version } from './records.js';

// Just enough of a reader for `replay`. It is no part of the library.

/** With no sets, a mark. */
export interface DataRecord {
  readonly stamp: Stamp;
  readonly sets: readonly RawValueSet[];
}

const VERSIONS = new Map<number, Version>([
  [0x50052602, 2],
  [0x50052603, 3],
]);
const DESCRIPTOR_TAG = 1;
/** The length before a record and the one after it, and the word that every record has. */
const MIN_RECORD_BYTES = 12;

/** The PMID of each metric name. Throws a MalformedError for a damaged file. */
export function readPmids(base: string): Map<string, number> {
  const pmids = new Map<string, number>();
  for (const [record] of recordsOf(`${base}.meta`)) {
    if (record.word() !== DESCRIPTOR_TAG) continue;
    const pmid = record.word();
    record.skip(16); // Type, instance domain, semantics and units.
    record.list(record.word(), () => pmids.set(record.bytes(record.word()).toString(), pmid));
  }
  return pmids;
}

/** Every record of every volume, one in memory at a time. A last record that was cut short is left out. */
export function* readData(base: string): Iterable<DataRecord> {
  for (let volume = 0; volume === 0 || existsSync(`${base}.${volume}`); volume++) {
    let torn = false;
    for (const [record, version] of recordsOf(`${base}.${volume}`, () => (torn = true))) {
      yield { stamp: readStamp(record, version), sets: readValueSets(record, -8) };
    }
    // Going on would hide the loss.
    if (torn) return;
  }
}

function readStamp(record: ByteReader, version: Version): Stamp {
  const sec = record.word() >>> 0;
  if (version === 2) return { sec, nsec: record.word() * 1000 };
  record.skip(4); // The high word of the seconds, which event records lack too.
  return { sec, nsec: record.word() };
}

/** The records after a file's label, each ready to be read from its payload. */
function* recordsOf(path: string, onTorn?: () => void): Iterable<[ByteReader, Version]> {
  const fd = openSync(path, 'r');
  try {
    const { size } = fstatSync(fd);
    const label = recordAt(fd, 0, size);
    const version = label && VERSIONS.get(label.readInt32BE(4));
    if (!version) throw new MalformedError(`${path} does not start as a PCP archive does`);
    for (let at = label.length; at < size;) {
      const record = recordAt(fd, at, size);
      if (!record) return onTorn?.();
      yield [new ByteReader(record.subarray(0, -4), 4), version];
      at += record.length;
    }
  } finally {
    closeSync(fd);
  }
}

/** Undefined if the file ends before the record does. */
function recordAt(fd: number, at: number, size: number): Buffer | undefined {
  const read = (count: number): Buffer | undefined => {
    const bytes = at + count <= size ? Buffer.allocUnsafe(count) : undefined;
    return bytes && readSync(fd, bytes, 0, count, at) === count ? bytes : undefined;
  };
  const length = read(4)?.readInt32BE();
  if (length === undefined) return undefined;
  const record = length >= MIN_RECORD_BYTES && read(length);
  if (record === undefined || (record && record.readInt32BE(length - 4) === length)) return record;
  throw new MalformedError(`the record at byte ${at} has a bad length`);
}
