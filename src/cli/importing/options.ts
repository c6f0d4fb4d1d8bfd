import { formatDuration, parseDuration } from '../../model/duration.js';
import { messageOf } from '../../model/errors.js';

/** The flags, as typed. */
export interface ImportOptions {
  readonly config?: string;
  readonly input: readonly string[];
  readonly archive: string;
  readonly interval?: string;
  readonly gap?: string;
  readonly reorder?: string;
  readonly timezone?: string;
  readonly year?: string;
  readonly hostname?: string;
  readonly archiveVersion: '2' | '3';
  readonly json?: boolean;
}

export interface Timing {
  readonly intervalMs: number;
  readonly gapMs: number;
  readonly reorderMs: number;
}

const DEFAULT_GAP_MS = 30 * 60_000;

export function timingOf({ interval = '10s', gap, reorder = '2m' }: ImportOptions): Timing {
  const intervalMs = duration('--interval', interval);
  const gapMs = gap === undefined ? Math.max(DEFAULT_GAP_MS, 2 * intervalMs) : duration('--gap', gap);
  if (gapMs < intervalMs)
    throw new Error(`--gap must be at least the interval, ${formatDuration(intervalMs)}`);
  return { intervalMs, gapMs, reorderMs: /^0[a-z]*$/.test(reorder) ? 0 : duration('--reorder', reorder) };
}

export function yearOf({ year }: ImportOptions): number | undefined {
  if (year === undefined) return undefined;
  if (/^\d{4}$/.test(year) && Number(year) >= 1970) return Number(year);
  throw new Error(`--year: "${year}" is not a year from 1970 to 9999`);
}

function duration(flag: string, text: string): number {
  try {
    return parseDuration(text);
  } catch (cause) {
    throw new Error(`${flag}: ${messageOf(cause)}`, { cause });
  }
}
