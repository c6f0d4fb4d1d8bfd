import { statSync } from 'node:fs';

/** A text that changes whenever the file or folder does. */
export type Appearance = (path: string) => string;

/** `changedAt` is in whole ms since the epoch. */
export const appearanceWith = (inode: unknown, size: number, changedAt: number): string =>
  `${String(inode)} ${size} ${changedAt}`;

const tickers = new Map<number, { timer: NodeJS.Timeout; listeners: Set<(of: Appearance) => void> }>();

/** Calls back every `ms` until the result is called. Listeners share a timer, as waking is most of their cost. */
export function onTick(ms: number, listener: (of: Appearance) => void): () => void {
  const listeners = tickers.get(ms)?.listeners ?? new Set();
  const tick = (): void => {
    // Sources in one folder share its stat too.
    const seen = new Map<string, string>();
    const of: Appearance = (path) =>
      seen.get(path) ?? (seen.set(path, appearanceOf(path)).get(path) as string);
    for (const each of listeners) each(of);
  };
  const timer = tickers.get(ms)?.timer ?? setInterval(tick, ms);
  tickers.set(ms, { timer, listeners: listeners.add(listener) });
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    tickers.delete(ms);
  };
}

function appearanceOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? appearanceWith(stats.ino, stats.size, Math.floor(stats.ctimeMs)) : '';
  } catch {
    return '';
  }
}
