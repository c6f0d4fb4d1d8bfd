import { NEWLINE } from '../lines/splitter.js';
import { TYPE_CODES } from '../model/metric.js';
import { padded } from '../wire/byte-writer.js';
import { packInBulk } from './pack-in-bulk.js';
import type { Page } from './page.js';
import { MARKER_BYTES, PARAMETERS_AT, TEXT_AT, writeHead, type StampedLines } from './record.js';

/** An agent that never gets this much at once is spared the memory that compiled code takes. */
const BULK_BYTES = 2048;

/** Adds a record for each line from `from` on, within `room` bytes, and returns the offset of the first line left. */
export function packLines(lines: StampedLines, from: number, page: Page, room: number): number {
  const inBulk = lines.bytes.length >= BULK_BYTES ? packInBulk(lines, from, page, room) : undefined;
  const reached = inBulk ?? packOneByOne(lines, from, page, room);
  page.hasNuls ||= lines.hasNuls;
  if (lines.markerPmid !== undefined) addMarker(page, lines.markerPmid);
  return reached;
}

export function packOneByOne(lines: StampedLines, from: number, page: Page, room: number): number {
  const { bytes } = lines;
  const limit = page.length + room;
  while (from < bytes.length) {
    const record = page.length;
    const length = bytes.indexOf(NEWLINE, from) - from;
    const end = record + TEXT_AT + padded(length + 1);
    if (end > limit) break;
    writeHead(lines, length, page.view, record);
    page.view.setInt32(end - 4, 0);
    page.bytes.set(bytes.subarray(from, from + length), record + TEXT_AT);
    page.lastRecordAt = record;
    page.length = end;
    page.records++;
    from += length + 1;
  }
  return from;
}

function addMarker(page: Page, pmid: number): void {
  page.view.setInt32(page.lastRecordAt + PARAMETERS_AT, 2);
  page.view.setInt32(page.length, pmid);
  page.view.setInt32(page.length + 4, (TYPE_CODES.u32 << 24) | 8);
  page.view.setInt32(page.length + 8, 1);
  page.length += MARKER_BYTES;
}
