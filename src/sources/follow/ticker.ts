const tickers = new Map<number, { timer: NodeJS.Timeout; listeners: Set<() => void> }>();

/** Calls back every `ms` until the result is called. Listeners share a timer, as waking is most of their cost. */
export function onTick(ms: number, listener: () => void): () => void {
  const listeners = tickers.get(ms)?.listeners ?? new Set<() => void>();
  const timer = tickers.get(ms)?.timer ?? setInterval(() => listeners.forEach((each) => each()), ms);
  tickers.set(ms, { timer, listeners: listeners.add(listener) });
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    tickers.delete(ms);
  };
}
