import { stripVTControlCharacters } from 'node:util';
import { NEWLINE } from '../../lines/splitter.js';
import { regexesOf, type ExtractionSpec } from '../spec/spec.js';
import type { Span } from './backlog.js';

const CR = 0x0d;
/** ESC in any spelling, or the rest of a colour code, such as `\[31m` or `\[[0-9;]*m`. */
const NAMES_COLOUR =
  // eslint-disable-next-line no-control-regex
  /\x1b|\\(?:x1[bB]|u001[bB]|0?33)|\\\[(?:\\d|\[[^\]]{1,9}\]|\?<\w+>|[\d;*+?(){},:|.]){1,40}m(?!s\\)/;
/** `stripVTControlCharacters` cuts a colour code short at a colon, which systemd and others write. */
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;:]*m/g;

/** How bytes, one to a character, become the text that rules see. */
export interface Decoding {
  readonly decode: (raw: string) => string;
  readonly uncolour: (text: string) => string;
}

export function decodingOf(spec: ExtractionSpec): Decoding {
  const decoder = new TextDecoder(spec.encoding);
  // ISO-2022-JP is all ASCII, and shifts with ESC.
  // eslint-disable-next-line no-control-regex
  const needsDecoding = spec.encoding ? /[\x1b\x80-\xff]/ : /[\x80-\xff]/;
  const keepsColour = [...regexesOf(spec)].some(([, source]) => NAMES_COLOUR.test(source));
  // Unless it streams, Node reads windows-1252 as ISO 8859-1, which has no € or curved quotes.
  const textOf = (bytes: Buffer): string =>
    spec.encoding ? decoder.decode(bytes, { stream: true }) + decoder.decode() : decoder.decode(bytes);
  return {
    decode: (raw) => (needsDecoding.test(raw) ? textOf(Buffer.from(raw, 'latin1')) : raw),
    uncolour: (text) =>
      keepsColour || !text.includes('\x1b') ? text : stripVTControlCharacters(text.replace(COLOUR, '')),
  };
}

/** How much text is made at a time. V8 makes and drops a string cheaply only while it is below 128 KiB. */
export const TEXT_BYTES = 32 * 1024;

/**
 * From `from` to the end of the line that is `reach` bytes further on. It has one character per byte, so that lengths in
 * it are lengths in the input.
 */
export function rawTextOf({ bytes }: Pick<Span, 'bytes'>, from = 0, reach = TEXT_BYTES): string {
  return bytes.toString('latin1', from, bytes.indexOf(NEWLINE, from + reach) + 1 || bytes.length);
}

/** Just past the line's newline, if it has one. */
export function endOfLine(text: string, start: number): number {
  return text.indexOf('\n', start) + 1 || text.length;
}

/** Without its LF or CRLF. */
export function lineOf(text: string, start = 0, end = text.length): string {
  if (text.charCodeAt(end - 1) === NEWLINE) end--;
  if (end > start && text.charCodeAt(end - 1) === CR) end--;
  return text.slice(start, end);
}

/** Blank lines between entries are no part of the entry before them. */
export function withoutLastBlankLines(record: string): string {
  let end = record.length;
  while (record.charCodeAt(end - 1) === NEWLINE) end--;
  return record.slice(0, end);
}

/** By its byte order mark, or by the zero beside each letter. */
export function looksLikeUtf16(firstLine: Buffer): boolean {
  return /^(\xff\xfe|\xfe\xff|\0?([^\0]\0){3})/.test(firstLine.toString('latin1', 0, 8));
}
