// A PCP string ends at a NUL. Pages hold lines as they were printed, and each NUL becomes the two characters `\0` only
// on its way into a reply, so a queue of NULs takes no more memory than one of letters. A line can also hold those
// two characters itself, so a client that asks is told in a further parameter which bytes were NULs.
import { TYPE_CODES } from '../model/metric.js';
import { padded, type ByteWriter } from '../wire/byte-writer.js';
import { MARKER_BYTES, PARAMETERS_AT, TEXT_AT } from './record.js';
import type { Page } from './page.js';

const [BACKSLASH, ZERO] = [0x5c, 0x30];

/** Copies a page's records from an offset on, with their NULs escaped. Returns where the last starts in the reply. */
export function copyEscaped(page: Page, from: number, out: ByteWriter, nulsPmid: number | undefined): number {
  const { bytes, view, length } = page;
  let recordAt = out.length;
  for (let at = from; at < length;) {
    const textBytes = (view.getInt32(at + TEXT_AT - 4) & 0xffffff) - 5;
    const markerAt = at + TEXT_AT + padded(textBytes + 1);
    const parameters = view.getInt32(at + PARAMETERS_AT);
    const end = markerAt + (parameters - 1) * MARKER_BYTES;
    const text = bytes.subarray(at + TEXT_AT, at + TEXT_AT + textBytes);
    recordAt = out.length;
    out.bytes(bytes.subarray(at, at + TEXT_AT - 4));
    writeEscaped(text, out);
    if (end > markerAt) out.bytes(bytes.subarray(markerAt, end));
    if (nulsPmid !== undefined && text.includes(0)) {
      out.setWord(recordAt + PARAMETERS_AT, parameters + 1);
      writeNulBits(text, out.word(nulsPmid));
    }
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

/** One bit for each byte, the lowest first. */
function writeNulBits(text: Buffer, out: ByteWriter): void {
  const size = Math.ceil(text.length / 8);
  const start = out.word((TYPE_CODES.bytes << 24) | (4 + size)).claim(padded(size));
  const bits = out.buffer.subarray(start, out.length).fill(0);
  for (let at = 0; at < text.length; at++) if (text[at] === 0) (bits[at >> 3] as number) |= 1 << (at & 7);
}
