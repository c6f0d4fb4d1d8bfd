/** A moment since the epoch, or a length of time. */
export interface Stamp {
  readonly sec: number;
  readonly nsec: number;
}

const NSEC_PER_SEC = 1e9;

export function stampFromMs(ms: number): Stamp {
  const sec = Math.floor(ms / 1000);
  return { sec, nsec: Math.floor((ms - sec * 1000) * 1e6) };
}

export function stampToMs({ sec, nsec }: Stamp): number {
  return sec * 1000 + nsec / 1e6;
}

export function addStamps(a: Stamp, b: Stamp): Stamp {
  const nsec = a.nsec + b.nsec;
  return { sec: a.sec + b.sec + Math.floor(nsec / NSEC_PER_SEC), nsec: nsec % NSEC_PER_SEC };
}

/** Below 0 when `a` is earlier, 0 when equal, above 0 when later. */
export function compareStamps(a: Stamp, b: Stamp): number {
  return a.sec - b.sec || a.nsec - b.nsec;
}
