import { PM_ERR, PcpError } from '../model/errors.js';
import type { Stamp } from '../model/stamp.js';
import { ByteWriter } from '../wire/byte-writer.js';
import { FileSet, type Batch } from './file-set.js';
import { writeMetaRecord, type MetaRecord } from './meta-records.js';
import { INDEX_VOLUME, LABEL_BYTES, META_VOLUME, writeFileLabel, writeIndexEntry } from './records.js';
import { asPcpError } from './refusal.js';
import { MAX_FILE_BYTES, type Settings } from './settings.js';

const BUFFER_BYTES = 64 * 1024;
const INDEX_EVERY_BYTES = 100_000;
const NOTHING = new Uint8Array();

/** Gathers records into batches, and decides on volumes and index entries. After a failed flush it still has them. */
export class RecordBuffer {
  readonly #meta = new ByteWriter();
  readonly #data = new ByteWriter(2 * BUFFER_BYTES);
  readonly #labelBytes: number;
  #files: FileSet | undefined;
  /** The stamps of the archive's first record and of the buffer's. */
  #start: Stamp | undefined;
  #batchStart: Stamp | undefined;
  #volume = 0;
  /** Where the next batch goes. A file that does not exist yet is counted as having its label. */
  #metaOffset: number;
  #dataOffset: number;
  #indexedOffset = 0;

  constructor(private readonly settings: Settings) {
    this.#labelBytes = this.#metaOffset = this.#dataOffset = LABEL_BYTES[settings.version];
  }

  /** Does whatever could fail before a data record of this size is added. */
  makeRoom(bytes: number): void {
    if (this.#labelBytes + bytes > MAX_FILE_BYTES)
      throw new PcpError(PM_ERR.TOOBIG, 'the record is over 2 GiB');
    const volumeFull = this.#dataOffset + this.#data.length + bytes > this.settings.volumeBytes;
    if (volumeFull || this.#data.length + this.#meta.length >= BUFFER_BYTES) this.flush();
    if (!volumeFull || this.#dataOffset === this.#labelBytes) return;
    this.#volume++;
    this.#dataOffset = this.#labelBytes;
  }

  addMeta(stamp: Stamp, records: readonly MetaRecord[]): void {
    for (const record of records) writeMetaRecord(this.#meta, this.settings.version, stamp, record);
  }

  addData(stamp: Stamp, record: Uint8Array): void {
    this.#batchStart ??= stamp;
    this.#data.bytes(record);
  }

  dropData(): void {
    this.#batchStart = undefined;
    this.#data.length = 0;
  }

  flush(): void {
    const stamp = this.#batchStart;
    if (!stamp) return;
    if (this.settings.version === 2 && this.#metaOffset + this.#meta.length > MAX_FILE_BYTES) {
      throw new PcpError(PM_ERR.TOOBIG, 'the metadata of a version 2 archive cannot pass 2 GiB');
    }
    const start = this.#start ?? stamp;
    const newVolume = this.#dataOffset === this.#labelBytes;
    const indexed = newVolume || this.#dataOffset - this.#indexedOffset >= INDEX_EVERY_BYTES;
    const labelled = (isNew: boolean, volume: number, bytes: Uint8Array): Uint8Array => {
      if (!isNew) return bytes;
      const out = new ByteWriter();
      writeFileLabel(out, this.settings, start, volume);
      return out.bytes(bytes).written();
    };
    this.#store({
      volume: this.#volume,
      meta: labelled(!this.#files, META_VOLUME, this.#meta.written()),
      data: labelled(newVolume, this.#volume, this.#data.written()),
      index: labelled(!this.#files, INDEX_VOLUME, indexed ? this.#indexEntry(stamp) : NOTHING),
    });
    this.#start = start;
    if (indexed) this.#indexedOffset = this.#dataOffset;
    this.#metaOffset += this.#meta.length;
    this.#dataOffset += this.#data.length;
    this.#meta.length = 0;
    this.dropData();
  }

  /** `last` is the stamp of the last record. */
  close(last: Stamp | undefined): void {
    try {
      this.flush();
      if (!last || this.#dataOffset === this.#labelBytes) return;
      this.#store({ volume: this.#volume, meta: NOTHING, data: NOTHING, index: this.#indexEntry(last) });
    } finally {
      this.#files?.close();
    }
  }

  #indexEntry(stamp: Stamp): Uint8Array {
    const out = new ByteWriter(32);
    const entry = { stamp, volume: this.#volume, metaOffset: this.#metaOffset, dataOffset: this.#dataOffset };
    writeIndexEntry(out, this.settings.version, entry);
    return out.written();
  }

  #store(batch: Batch): void {
    const { base, mode } = this.settings;
    try {
      if (this.#files) this.#files.append(batch);
      else this.#files = new FileSet(base, mode, batch);
    } catch (error) {
      throw asPcpError(error, base);
    }
  }
}
