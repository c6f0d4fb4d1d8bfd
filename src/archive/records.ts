import type { Stamp } from '../model/stamp.js';
import type { ByteWriter } from '../wire/byte-writer.js';
import { writeValueSets, type ValueSet } from '../wire/encode-values.js';

export type Version = 2 | 3;

/** What every file of one archive starts with. */
export interface Identity {
  readonly version: Version;
  readonly host: string;
  readonly timezone: string;
}

export interface IndexEntry {
  readonly stamp: Stamp;
  readonly volume: number;
  readonly metaOffset: number;
  readonly dataOffset: number;
}

export const META_VOLUME = -1;
export const INDEX_VOLUME = -2;
export const LABEL_BYTES = { 2: 132, 3: 808 } as const;
/** The sizes of a label's text fields, each of which ends with a NUL. */
export const FIELD_BYTES = { 2: { host: 64, timezone: 40 }, 3: { host: 256, timezone: 256 } } as const;

const MAGIC = 0x50052600;

/** Puts the record's length before and after what `writePayload` writes. */
export function writeFramed(out: ByteWriter, writePayload: () => void): void {
  const start = out.claim(4);
  writePayload();
  out.word(out.length + 4 - start).setWord(start, out.length - start);
}

export function writeStamp(out: ByteWriter, version: Version, { sec, nsec }: Stamp): ByteWriter {
  if (version === 2) return out.word(sec).word(Math.floor(nsec / 1000));
  // The low word comes first, although each word is big-endian.
  return out
    .word(sec)
    .word(Math.floor(sec / 2 ** 32))
    .word(nsec);
}

export function writeFileLabel(out: ByteWriter, identity: Identity, start: Stamp, volume: number): void {
  const { version, host, timezone } = identity;
  const field = (text: string, bytes: number): unknown =>
    out.text(text).zeros(bytes - Buffer.byteLength(text));
  writeFramed(out, () => {
    writeStamp(out.word(MAGIC | version).word(process.pid), version, start).word(volume);
    if (version === 3) out.zeros(8); // Feature bits, and a reserved word.
    field(host, FIELD_BYTES[version].host);
    field(timezone, FIELD_BYTES[version].timezone);
    if (version === 3) field(zoneinfo(timezone), FIELD_BYTES[version].timezone);
  });
}

function zoneinfo(timezone: string): string {
  const name = /^:?([A-Za-z]+\/[\w/+-]{1,200})$/.exec(timezone)?.[1];
  return name ? `:${name}` : '';
}

/** With no sets, this is a mark. */
export function writeDataRecord(
  out: ByteWriter,
  version: Version,
  stamp: Stamp,
  sets: readonly ValueSet[],
): void {
  const origin = out.length - 8;
  writeFramed(out, () => writeValueSets(writeStamp(out, version, stamp), sets, origin));
}

export function writeIndexEntry(out: ByteWriter, version: Version, entry: IndexEntry): void {
  writeStamp(out, version, entry.stamp).word(entry.volume);
  if (version === 2) out.word(entry.metaOffset).word(entry.dataOffset);
  else out.long(entry.metaOffset).long(entry.dataOffset);
}
