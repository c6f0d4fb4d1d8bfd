const waiting: (() => void)[] = [];

function grantNext(): void {
  const grant = waiting.shift();
  if (waiting.length > 0) setImmediate(grantNext);
  grant?.();
}

/**
 * Settles when all who asked before have had their turns. Only one turn is given in each round of the event loop,
 * so however many wait, I/O is served between any two.
 */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => waiting.push(resolve) === 1 && setImmediate(grantNext));
}
