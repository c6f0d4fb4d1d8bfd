const DAY_MS = 86_400_000;

/** The moments at which a zone's clocks showed a time: two when they went back, otherwise one. */
export type Zone = (wallMs: number) => readonly [number] | readonly [number, number];

/** Milliseconds east of UTC for `Z`, `UTC`, `+02`, `-0700` or `+05:30`; otherwise NaN. */
export function offsetMs(text: string): number {
  if (/^(Z|UTC|GMT)$/i.test(text)) return 0;
  const [, sign, hours, minutes = 0] = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(text) ?? [];
  return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

/** A zone by name or offset; by default the host's. Throws a RangeError for an unknown one. */
export function timeZone(name?: string): Zone {
  const fixed = offsetMs(name ?? '');
  if (!Number.isNaN(fixed)) return (wallMs) => [wallMs - fixed];
  const offsetAt = name === undefined ? hostOffsetAt : namedOffsets(name);
  // Asking for an offset is slow, so it is done once for each day of the log.
  let day = NaN;
  let before = 0;
  let after = 0;
  return (wallMs) => {
    if (Math.floor(wallMs / DAY_MS) !== day) {
      day = Math.floor(wallMs / DAY_MS);
      before = offsetAt((day - 1) * DAY_MS);
      after = offsetAt((day + 2) * DAY_MS);
    }
    if (before === after || offsetAt(wallMs - after) !== after) return [wallMs - before];
    return offsetAt(wallMs - before) === before ? [wallMs - before, wallMs - after] : [wallMs - after];
  };
}

function hostOffsetAt(ms: number): number {
  return new Date(ms).getTimezoneOffset() * -60_000;
}

function namedOffsets(name: string): (ms: number) => number {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  } catch {
    throw new RangeError(`unknown timezone "${name}": use UTC, a name such as Europe/Paris, or +05:30`);
  }
  // Clocks change on a whole minute, so the lines of one minute share an answer.
  const recent = new Map<number, number>();
  return (ms) => {
    const minute = Math.floor(ms / 60_000);
    if (recent.size > 64) recent.clear();
    const offset = recent.get(minute) ?? offsetMs(/[+-]\d\d:\d\d/.exec(format.format(ms))?.[0] ?? 'Z');
    recent.set(minute, offset);
    return offset;
  };
}
