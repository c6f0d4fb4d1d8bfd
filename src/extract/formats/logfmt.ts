import { isBlank, skipBlanks, skipWord, type FieldParser } from '../fields/fields.js';

const EQUALS = 0x3d;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

/** Reads `key=value key="quoted value" flag`. A bare key is empty, and a repeated key's last value holds. */
export function logfmtParser(wanted: readonly string[]): FieldParser {
  return (line) => {
    const fields = wanted.map((): string | undefined => undefined);
    let hasPair = false;
    for (let at = skipBlanks(line, 0); at < line.length; at = skipBlanks(line, at)) {
      const keyEnd = endOfKey(line, at);
      const slot = slotOf(wanted, line, at, keyEnd);
      if (line.charCodeAt(keyEnd) !== EQUALS) {
        // A word of prose must not blank a pair with the same name.
        if (slot >= 0) fields[slot] ??= '';
        at = keyEnd;
        continue;
      }
      hasPair = true;
      const start = keyEnd + 1;
      const quoted = line.charCodeAt(start) === QUOTE;
      const end = quoted ? closingQuote(line, start) : skipWord(line, start);
      if (slot >= 0) fields[slot] = quoted ? unescape(line.slice(start + 1, end)) : line.slice(start, end);
      at = end + 1;
    }
    return hasPair ? fields : undefined;
  };
}

/** The words that could be keys. It is slow, and only for showing a record's fields. */
export function logfmtKeys(line: string): string[] {
  return line.split(/\s+/, 1000).flatMap((word) => /^[^="]+(?==)/.exec(word) ?? []);
}

/** The key's position in `wanted`, or -1. Most keys are told apart without being copied out of the line. */
function slotOf(wanted: readonly string[], line: string, start: number, end: number): number {
  for (let slot = 0; slot < wanted.length; slot++) {
    const key = wanted[slot] as string;
    if (
      key.length === end - start &&
      key.charCodeAt(0) === line.charCodeAt(start) &&
      key === line.slice(start, end)
    )
      return slot;
  }
  return -1;
}

function endOfKey(line: string, at: number): number {
  if (line.charCodeAt(at) === QUOTE) return closingQuote(line, at) + 1;
  for (; at < line.length; at++) {
    const code = line.charCodeAt(at);
    if (code === EQUALS || isBlank(code)) break;
  }
  return at;
}

/** An unclosed quote runs to the end of the line. */
function closingQuote(line: string, opening: number): number {
  for (let at = opening; (at = line.indexOf('"', at + 1)) >= 0;) {
    let backslashes = 0;
    while (line.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return line.length;
}

function unescape(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/\\(u[\da-fA-F]{4}|.)/gs, (escape, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? escape),
  );
}
