import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Checkpoints } from '../../src/follow/checkpoint.js';
import { Follower } from '../../src/follow/follower.js';

/** Starts a follower in this process, and settles when it has made its first scan. */
export async function follow(pattern, { timing, receive, onTurn, isWatched, ...options } = {}) {
  const chunks = [];
  const warnings = [];
  const notes = [];
  const take = receive ?? ((bytes, kind) => chunks.push(kind === 'tail' ? `${bytes}\n` : bytes.toString()));
  const committed = new Checkpoints(options.checkpoint);
  const stopped = new Error('stopped');
  let [scans, isStopped, onScan] = [0, false, undefined];
  const scanned = new Promise((resolve) => (onScan = resolve));
  const commit = () => {
    const patch = follower.takePatch();
    if (patch) committed.applyPatch(JSON.parse(JSON.stringify(patch)));
  };
  const follower = new Follower(
    {
      patterns: [pattern].flat(),
      from: 'end',
      timing: { scanMs: 10, gatherMs: 1, longestGatherMs: 4, quietMs: 8, calmLooks: 0, ...timing },
      ...options,
    },
    {
      isWatched,
      async turn() {
        onTurn?.();
        await nextTurn();
        if (isStopped) throw stopped;
      },
      aside: (work) => work(),
      notify: ({ message, isFailure }) => (isFailure ? warnings : notes).push(message),
      commit(when) {
        commit();
        if (when === 'now') onScan(scans++);
      },
      openSink() {
        let [pushed, counted] = [0, 0];
        const push = (bytes, kind) => {
          pushed += bytes.length;
          if (kind !== 'piece') counted = pushed;
          take(bytes, kind);
        };
        return { push, endRecord() {}, drain: async (onCounted) => (onCounted(counted), commit()) };
      },
    },
  );
  const done = follower.run().catch((error) => expect(error).toBe(stopped));
  const lines = () => chunks.join('').split('\n').slice(0, -1);
  const checkpoint = () => JSON.parse(JSON.stringify(committed));
  const stop = async () => {
    isStopped = true;
    follower.wake();
    await done;
    return checkpoint();
  };
  const settle = async () => {
    const enough = scans + 3;
    await expect.poll(() => scans, { interval: 5 }).toBeGreaterThan(enough);
  };
  onTestFinished(stop);
  await scanned;
  return {
    lines,
    warnings,
    notes,
    checkpoint,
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

/** Follows until these lines have come and no more do, and gives the checkpoint. */
export async function followUntil(expected, pattern, options) {
  const tail = await follow(pattern, options);
  await tail.gives(expected);
  expect(tail.warnings).toEqual([]);
  return tail.stop();
}
