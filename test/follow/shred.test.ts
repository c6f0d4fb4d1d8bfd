// `shred` waits for the disk after each pass, so a follower can find a rotation at any of these steps.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/programs.js';
import { follow, followUntil } from './following.js';
import { gzipBeside } from './gzip-beside.js';

const LINES = Array.from({ length: 50 }, (_, at) => `line ${at}`);

const overwrite = (path, outputLength) =>
  fs.writeFileSync(path, createHash('shake256', { outputLength }).update(`${outputLength}`).digest(), {
    flag: 'r+',
  });

/** What logrotate does for `create`, `compress` and `shred`, in its order. */
const STEPS = {
  renamed(log) {
    fs.renameSync(log, `${log}.1`);
    fs.writeFileSync(log, '');
  },
  packed: (log) => gzipBeside(`${log}.1`),
  overwritten: (log) => overwrite(`${log}.1`, fs.statSync(`${log}.1`).size),
  padded: (log) => overwrite(`${log}.1`, 4096),
  emptied: (log) => fs.truncateSync(`${log}.1`),
};

function writeLog() {
  const log = join(tempFolder(), 'app.log');
  fs.writeFileSync(log, `${LINES.join('\n')}\n`);
  return log;
}

const subsetsOf = (names) => names.reduce((sets, name) => sets.flatMap((set) => [set, [...set, name]]), [[]]);
const CASES = [Object.keys(STEPS), ['renamed', 'overwritten', 'emptied']].flatMap((steps) =>
  subsetsOf(steps).flatMap((seen) => ['', '*'].map((glob) => [glob, seen, steps])),
);

test.each(CASES)(
  'app.log%s, seen when %j of %j, counts each line once and reports no loss',
  async (glob, seen, steps) => {
    const log = writeLog();
    const tail = await follow(log + glob, { from: 'start' });
    await tail.gives(LINES);
    for (const step of steps) {
      STEPS[step](log);
      if (seen.includes(step)) await tail.settle();
    }
    fs.rmSync(`${log}.1`);
    fs.appendFileSync(log, 'next\n');
    await tail.gives([...LINES, 'next']);
    expect(tail.warnings).toEqual([]);
  },
);

test.each([
  ['a packed copy gives its lines', ['renamed', 'packed', 'overwritten'], ['unread'], []],
  ['no copy is a loss', ['renamed', 'overwritten'], [], [expect.stringContaining('may be lost')]],
])('of a file that is shredded before it is read, %s', async (_, steps, lines, warnings) => {
  const log = writeLog();
  const checkpoint = await followUntil(LINES, log, { from: 'start' });
  fs.appendFileSync(log, 'unread\n');
  for (const step of steps) STEPS[step](log);
  const tail = await follow(log, { checkpoint });
  await tail.settle();
  fs.rmSync(`${log}.1`);
  await tail.gives(lines);
  expect(tail.warnings).toEqual(warnings);
});
