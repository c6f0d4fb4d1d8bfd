// The agent's hot path. It makes no string and no object for a line, and reads each byte once.
import { NEWLINE } from '../lines/splitter.js';
import { EVENT_FLAGS } from '../model/events.js';
import { TYPE_CODES } from '../model/metric.js';
import { padded } from '../wire/byte-writer.js';
import type { Page } from './page.js';

// A record is: seconds, microseconds, flags, parameter count; then the line's PMID, block header, text and NUL.
export const FLAGS_AT = 8;
export const PARAMETERS_AT = 12;
export const TEXT_AT = 24;
/** PMID, block header and a 32-bit value. */
export const MARKER_BYTES = 12;

const POINT = EVENT_FLAGS.point;
const STRING_BLOCK = TYPE_CODES.string << 24;

/** Lines that were read together, and so share a timestamp. */
export interface StampedLines {
  /** Ends in a newline. */
  readonly bytes: Buffer;
  readonly hasNuls: boolean;
  readonly readAtMs: number;
  /** The event parameter that carries the text. */
  readonly pmid: number;
  /** A second parameter, for a single line whose newline was not really there. */
  readonly markerPmid?: number;
}

/** The size of the record for the line that starts at `from`. */
export function recordBytes({ bytes, markerPmid }: StampedLines, from: number): number {
  return (
    TEXT_AT + padded(bytes.indexOf(NEWLINE, from) - from + 1) + (markerPmid === undefined ? 0 : MARKER_BYTES)
  );
}

/** Adds a record for each line from `from` on, within `room` bytes, and returns the offset of the first line left. */
export function packLines(lines: StampedLines, from: number, page: Page, room: number): number {
  const { bytes, pmid, readAtMs } = lines;
  const input = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { view: output, words } = page;
  const seconds = Math.floor(readAtMs / 1000) | 0;
  const microseconds = ((readAtMs % 1000) * 1000) | 0;
  const end = bytes.length;
  const limit = page.length + room;
  let { length: record, lastRecordAt, records } = page;
  let line = from;

  while (line < end) {
    // Copy two words at a time, then one, until a word holds a newline: its XOR with newlines then has a zero byte,
    // which borrows into its high bit. The test is spelt out, since a bundle's constants and helpers are variables.
    const shift = record + TEXT_AT - line;
    const lastWord = Math.min(end, limit - shift) - 4;
    let at = line;
    let to = (at + shift) >> 2;
    for (; at < lastWord - 3; at = (at + 8) | 0, to = (to + 2) | 0) {
      const a = input.getInt32(at, true);
      const b = input.getInt32((at + 4) | 0, true);
      const borrows = (((a ^ 0x0a0a0a0a) - 0x01010101) & ~a) | (((b ^ 0x0a0a0a0a) - 0x01010101) & ~b);
      if (borrows & 0x80808080) break;
      words[to] = a;
      words[(to + 1) | 0] = b;
    }
    if (at <= lastWord) {
      const a = input.getInt32(at, true);
      words[to] = a;
      if (!(((a ^ 0x0a0a0a0a) - 0x01010101) & ~a & 0x80808080)) at += 4;
    }
    const recordEnd = at + shift + 4;
    if (recordEnd > limit) break;

    // The up to three bytes that remain share a word with the NUL and the padding.
    let word = 0;
    for (let bit = 0, byte = input.getUint8(at); byte !== NEWLINE; byte = input.getUint8(++at), bit += 8) {
      word |= byte << bit;
    }
    output.setInt32(recordEnd - 4, word, true);

    output.setInt32(record, seconds);
    output.setInt32(record + 4, microseconds);
    output.setInt32(record + FLAGS_AT, POINT);
    output.setInt32(record + PARAMETERS_AT, 1);
    output.setInt32(record + 16, pmid);
    output.setInt32(record + 20, STRING_BLOCK | (4 + at - line + 1));
    lastRecordAt = record;
    records++;
    record = recordEnd;
    line = at + 1;
  }

  page.length = record;
  page.records = records;
  page.hasNuls ||= lines.hasNuls;
  page.lastRecordAt = lastRecordAt;
  if (lines.markerPmid !== undefined) addMarker(page, lines.markerPmid);
  return line;
}

function addMarker(page: Page, pmid: number): void {
  page.view.setInt32(page.lastRecordAt + PARAMETERS_AT, 2);
  page.view.setInt32(page.length, pmid);
  page.view.setInt32(page.length + 4, (TYPE_CODES.u32 << 24) | 8);
  page.view.setInt32(page.length + 8, 1);
  page.length += MARKER_BYTES;
}
