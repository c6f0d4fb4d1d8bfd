// A PCP string ends at a NUL. Pages hold lines as they were printed, and each NUL becomes the two characters `\0` only
// on its way into a reply, so a queue of NULs takes no more memory than one of letters.
import { TYPE_CODES } from '../model/metric.js';
import { padded, type ByteWriter } from '../wire/byte-writer.js';
import { MARKER_BYTES, PARAMETERS_AT, TEXT_AT } from './pack-lines.js';
import type { Page } from './page.js';

const [BACKSLASH, ZERO] = [0x5c, 0x30];

/** Copies a page's records from an offset on, with their NULs escaped. Returns where the last starts in the reply. */
export function copyEscaped({ bytes, view, length }: Page, from: number, out: ByteWriter): number {
  let recordAt = out.length;
  for (let at = from; at < length;) {
    const textBytes = (view.getInt32(at + TEXT_AT - 4) & 0xffffff) - 5;
    const markerAt = at + TEXT_AT + padded(textBytes + 1);
    const end = markerAt + (view.getInt32(at + PARAMETERS_AT) - 1) * MARKER_BYTES;
    recordAt = out.length;
    out.bytes(bytes.subarray(at, at + TEXT_AT - 4));
    writeEscaped(bytes.subarray(at + TEXT_AT, at + TEXT_AT + textBytes), out);
    if (end > markerAt) out.bytes(bytes.subarray(markerAt, end));
    at = end;
  }
  return recordAt;
}

function writeEscaped(text: Buffer, out: ByteWriter): void {
  const blockAt = out.claim(4 + 2 * text.length);
  const { buffer } = out;
  let to = blockAt + 4;
  for (let at = 0; at < text.length; at++) {
    const byte = text[at] as number;
    if (byte === 0) buffer[to++] = BACKSLASH;
    buffer[to++] = byte || ZERO;
  }
  out.length = to;
  out.zeros(1).setWord(blockAt, (TYPE_CODES.string << 24) | (out.length - blockAt));
  out.align();
}
