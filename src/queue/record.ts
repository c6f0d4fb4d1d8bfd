// A record is: seconds, microseconds, flags, parameter count; then the line's PMID, block header, text and NUL.
import { NEWLINE } from '../lines/splitter.js';
import { EVENT_FLAGS } from '../model/events.js';
import { TYPE_CODES } from '../model/metric.js';
import { padded } from '../wire/byte-writer.js';

export const FLAGS_AT = 8;
export const PARAMETERS_AT = 12;
export const BLOCK_AT = 20;
export const TEXT_AT = 24;
/** PMID, block header and a 32-bit value. */
export const MARKER_BYTES = 12;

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

/** Writes all that comes before a text of this length. */
export function writeHead(
  { readAtMs, pmid }: StampedLines,
  length: number,
  view: DataView,
  at: number,
): void {
  view.setInt32(at, Math.floor(readAtMs / 1000));
  view.setInt32(at + 4, (readAtMs % 1000) * 1000);
  view.setInt32(at + FLAGS_AT, EVENT_FLAGS.point);
  view.setInt32(at + PARAMETERS_AT, 1);
  view.setInt32(at + 16, pmid);
  view.setInt32(at + BLOCK_AT, (TYPE_CODES.string << 24) | (4 + length + 1));
}
