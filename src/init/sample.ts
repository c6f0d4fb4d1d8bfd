import { stripVTControlCharacters } from 'node:util';
import { looksLikeUtf16 } from '../extract/records/text.js';

export const MAX_SAMPLE_BYTES = 2 * 1024 * 1024;
/** The shape is worked out from this many lines, which bounds the time that it takes. */
const MAX_LINES = 5000;
const MAX_UNREADABLE_SHARE = 0.1;

/** A file that grows; a command that ended; or a command that was still printing. */
export type SampleKind = 'file' | 'run' | 'stream';

export interface Sample {
  readonly kind: SampleKind;
  /** As the rules will see it: without colour codes or CRs. */
  readonly text: string;
  /** The first lines of `text`, blank ones included. */
  readonly lines: readonly string[];
  /** Those that are not blank. */
  readonly filled: readonly string[];
}

/** No rules can be made. The message finishes a sentence that begins with the sample's name. */
export class UnusableSample extends Error {}

export function sampleOf(kind: SampleKind, printed: string): Sample {
  const text = stripVTControlCharacters(printed).replaceAll('\r\n', '\n');
  const lines = text.split('\n', MAX_LINES);
  return { kind, text, lines, filled: lines.filter((line) => line.trim() !== '') };
}

export function decodeSample(kind: SampleKind, bytes: Buffer): Sample {
  if (looksLikeUtf16(bytes)) {
    throw new UnusableSample('is UTF-16; convert it, as with iconv -f UTF-16 -t UTF-8');
  }
  const sample = sampleOf(kind, new TextDecoder().decode(bytes));
  const { text, filled } = sample;
  if (filled.length === 0) throw new UnusableSample('is empty; try again once it has some lines');
  if (text.replace(/[^\p{Cc}\ufffd]|\s/gu, '').length > MAX_UNREADABLE_SHARE * text.length) {
    throw new UnusableSample('is binary, or text that is far from UTF-8; init needs lines of text');
  }
  if (filled.length === 1 && text.trim().includes('\r')) {
    throw new UnusableSample(String.raw`ends its lines with CR alone; convert it, as with tr '\r' '\n'`);
  }
  return sample;
}

/** The share of the items that pass the test; 0 of none. */
export function shareOf<Item>(items: readonly Item[], test: (item: Item) => unknown): number {
  return items.filter(test).length / (items.length || 1);
}

/** What the named group holds, in each line that fits the regex. */
export function groupsIn(lines: readonly string[], source: string, name: string, flags = ''): string[] {
  const regex = new RegExp(source, flags);
  return lines.flatMap((line) => regex.exec(line)?.groups?.[name] ?? []);
}

/** The first item with the highest score. */
export function bestOf<Item>(items: readonly Item[], score: (item: Item) => number): Item | undefined {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

export function commonest(numbers: readonly number[]): number {
  const counts = new Map<number, number>();
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1);
  return bestOf([...counts], ([, count]) => count)?.[0] ?? 0;
}
