const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

// Node's timers overflow a little past this.
export const MAX_DURATION_MS = 24 * 86_400_000;

/** Milliseconds for `500ms`, `30s`, `1.5m`, `2h` or `1d`; a bare number is seconds. Throws a RangeError. */
export function parseDuration(text: string): number {
  const [, amount, unit = 's'] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? NaN));
  if (ms >= 1 && ms <= MAX_DURATION_MS) return ms;
  throw new RangeError(`"${text}" is not a time from 1ms to 24d, such as 500ms, 30s, 5m or 2h`);
}

export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).findLast(([, unitMs]) => ms % unitMs === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
