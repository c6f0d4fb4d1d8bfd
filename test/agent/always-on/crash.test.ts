import { copyFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { alwaysOnHost } from './always-on-host.js';

const metrics = { lines: { type: 'count', by: ['parity'] }, sum: { type: 'sum', value: 'n' } };

/** Numbered lines, each cut in two writes, with a rotation of one kind or the other every so often. */
function keepWriting({ logPath, append }) {
  let [count, turns, generations] = [0, 0, 0];
  const rotate = () => {
    for (let n = generations++; n > 0; n--) renameSync(`${logPath}.${n}`, `${logPath}.${n + 1}`);
    if (generations % 3 === 0) {
      copyFileSync(logPath, `${logPath}.1`);
      truncateSync(logPath);
    } else {
      renameSync(logPath, `${logPath}.1`);
      writeFileSync(logPath, '');
    }
  };
  const timer = setInterval(() => {
    for (const last = count + 20; count < last;) {
      append(`parity=${++count % 2} n`);
      append(`=${count}\n`);
    }
    if (++turns % 30 === 0) rotate();
  }, 10);
  const stop = () => (clearInterval(timer), count);
  onTestFinished(stop);
  return stop;
}

// It starts the agent eleven times.
const timeout = 600_000;

test('ten SIGKILLs while a log grows and rotates leave the totals exact', { timeout }, async () => {
  const host = await alwaysOnHost((log) => ({
    plain: { follow: log, format: 'logfmt', metrics },
    glob: { follow: `${log}*`, format: 'logfmt', metrics },
  }));
  const stopWriting = keepWriting(host);
  for (let kills = 1; kills <= 10; kills++) {
    await expect.poll(() => host.startsOf('glob')).toHaveLength(kills);
    // Spread over the time between two saves.
    await delay(kills * 110);
    process.kill(host.agentPid(), 'SIGKILL');
    await host.restart();
  }
  const count = stopWriting();
  const exact = (name) => ({
    [`${name}.lines 0`]: count / 2,
    [`${name}.lines 1`]: count / 2,
    [`${name}.sum`]: (count * (count + 1)) / 2,
  });
  await expect.poll(host.values).toEqual({ ...exact('plain'), ...exact('glob') });
  expect((await host.pminfo('-f', 'pipe.command.unmatched')).match(/(?<=value )\d+/g)).toEqual(['0', '0']);
  expect(host.log().filter(({ level }) => level === 'error')).toEqual([]);
});
