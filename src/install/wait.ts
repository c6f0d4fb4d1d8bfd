import { setTimeout as delay } from 'node:timers/promises';

/** Whether the condition came true in time. */
export async function waitUntil(
  seconds: number,
  condition: () => boolean | Promise<boolean>,
): Promise<boolean> {
  const deadline = performance.now() + seconds * 1000;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await delay(25);
  }
  return true;
}
