import type { LineCounts } from '../../series/delta.js';
import { MAX_DURATION_MS, formatDuration } from '../../model/duration.js';
import { printable } from '../../model/text.js';
import type { Oddity } from './importer.js';
import type { Timing } from './options.js';
import type { Written } from './sampler.js';

export interface Summary extends Readonly<LineCounts>, Readonly<Written> {
  readonly archive: string;
  readonly untimed: Oddity;
  readonly misplaced: Oddity;
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const showTime = (ms = 0): string => new Date(ms).toISOString().replace('.000Z', 'Z');

export function formatJson(summary: Summary): string {
  return `${JSON.stringify({ ...summary, from: showTime(summary.from), to: showTime(summary.to) })}\n`;
}

export function formatSummary(summary: Summary, disorderMs: number, { reorderMs }: Timing): string {
  const { archive, samples, marks, from, to, lines, unmatched, skipped, untimed, misplaced } = summary;
  const report = [
    `Wrote ${archive}: ${counted(samples, 'sample')} and ${counted(marks, 'mark')}, from ${showTime(from)} to ${showTime(to)}`,
    `${counted(lines, 'line')}, ${unmatched} unmatched, ${skipped} skipped`,
    ...describe(untimed, 'had no readable time, and took that of the line before'),
    ...describe(misplaced, 'came too far out of order, and took the time of the lines nearby'),
    ...(disorderMs > reorderMs ? [reorderHint(disorderMs)] : []),
  ];
  return `${report.map(printable).join('\n')}\n`;
}

function reorderHint(behindMs: number): string {
  const [step, remedy] =
    behindMs > MAX_DURATION_MS ? [86_400_000, 'sort the log by time'] : [60_000, 'raise --reorder'];
  const enough = formatDuration(Math.ceil(behindMs / step) * step);
  return `  hint: lines were up to ${enough} behind; give the oldest file first, or ${remedy}`;
}

function describe({ count, first }: Oddity, fault: string): string[] {
  if (!first) return [];
  const time = first.time === null ? '' : ` ("${first.time}")`;
  return [`${counted(count, 'line')} ${fault}, such as ${first.file}:${first.line}${time}`];
}
