import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Follower } from '../../../src/sources/follow/follower.js';

const OWN_RIGHTS = { uid: process.geteuid(), gid: process.getegid(), groups: [] };

/** Starts a follower, which has made its first scan by the time that this returns. */
export function follow(pattern, { rights = OWN_RIGHTS, timing, receive, ...options } = {}) {
  const chunks = [];
  const warnings = [];
  const push = receive ?? ((bytes, kind) => chunks.push(kind === 'tail' ? `${bytes}\n` : bytes.toString()));
  let scans = 0;
  const follower = new Follower({
    pattern,
    from: 'end',
    rights: () => (scans++, rights),
    openSink: () => ({ push, pendingBytes: 0 }),
    pause: () => nextTurn(),
    warn: (message) => warnings.push(message),
    timing: { scanMs: 10, gatherMs: 1, glances: 0, ...timing },
    ...options,
  });
  const done = follower.run();
  const lines = () => chunks.join('').split('\n').slice(0, -1);
  const stop = async () => {
    follower.stop();
    await done;
    return JSON.parse(JSON.stringify(follower.bookmark ?? null)) ?? undefined;
  };
  const settle = async () => {
    const enough = scans + 3;
    await expect.poll(() => scans, { interval: 5 }).toBeGreaterThan(enough);
  };
  onTestFinished(stop);
  return {
    lines,
    warnings,
    stop,
    settle,
    scans: () => scans,
    /** These lines come, and some scans later there are no more. */
    async gives(expected) {
      await expect.poll(lines, { interval: 5 }).toEqual(expected);
      await settle();
      expect(lines()).toEqual(expected);
    },
  };
}
