import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { statePath } from '../../src/sources/state-format.js';
import { Workers } from '../../src/sources/workers.js';
import { runSource } from '../sources/running-source.js';
import { workersOf } from '../support/processes.js';
import { tempFolder } from '../support/programs.js';
import { gzipBeside } from './gzip-beside.js';

const DAY_MS = 86_400_000;
/** File times can be this far behind the clock. */
const TICK_MS = 20;
const ROTATIONS = ['create', 'copytruncate', 'copy', 'renamecopy', 'compress', 'delaycompress'];
const OTHER_MOVES = [
  'neighbour',
  'clock ahead',
  'clock behind',
  'catch up',
  'pause',
  'stop',
  'crash',
  'start',
  'start',
];
const move = fc.oneof(
  { weight: 8, arbitrary: fc.constant('write') },
  { weight: 8, arbitrary: fc.constantFrom(...ROTATIONS) },
  { weight: 10, arbitrary: fc.constantFrom(...OTHER_MOVES) },
  { weight: 1, arbitrary: fc.constant('kill the worker') },
);
const metrics = { lines: { type: 'count', by: ['line'] } };

/** A log that is written and rotated as logrotate does it. Each rotation yields between its steps. */
function logIn(folder) {
  const log = join(folder, 'app.log');
  const written = [];
  let generations = 0;
  const makeRoom = () => {
    for (let n = generations++; n > 0; n--) {
      for (const gz of ['', '.gz'])
        if (fs.existsSync(`${log}.${n}${gz}`)) fs.renameSync(`${log}.${n}${gz}`, `${log}.${n + 1}${gz}`);
    }
  };
  const create = (name = `${log}.1`) => [
    makeRoom,
    () => fs.renameSync(log, name),
    () => fs.writeFileSync(log, ''),
  ];
  const copy = (from) => [
    () => fs.writeFileSync(`${log}.1`, ''),
    () => fs.appendFileSync(`${log}.1`, fs.readFileSync(from)),
  ];
  // The manual's limit: a copy that is no younger than its original looks like an earlier file.
  const nextTick = () =>
    expect.poll(() => Date.now() - fs.statSync(log).birthtimeMs, { interval: 5 }).toBeGreaterThan(TICK_MS);
  const pack = (path) => [
    () => fs.existsSync(path) && fs.writeFileSync(`${path}.gz`, ''),
    () => fs.existsSync(path) && gzipBeside(path),
    () => fs.rmSync(path, { force: true }),
  ];
  fs.writeFileSync(log, '');
  return {
    written,
    steps: {
      write: [() => fs.appendFileSync(log, `line-${written.push(`line-${written.length + 1}`)}\n`)],
      create: create(),
      copytruncate: [makeRoom, ...copy(log), () => fs.truncateSync(log)],
      copy: [makeRoom, nextTick, ...copy(log)],
      renamecopy: [...create(`${log}.tmp`), ...copy(`${log}.tmp`), () => fs.rmSync(`${log}.tmp`)],
      compress: [...create(), ...pack(`${log}.1`)],
      delaycompress: [...create(), ...pack(`${log}.2`)],
      neighbour: ['app-8080.log', 'app.error.log'].map(
        (name) => () => fs.appendFileSync(join(folder, name), 'theirs\n'),
      ),
    },
  };
}

test('every line is counted once, whatever the order of writes, rotations, stops and crashes', async () => {
  const root = tempFolder();
  const workers = new Workers(() => {});
  // Another source keeps the worker up between the cases.
  await runSource({ follow: join(root, 'none') }, undefined, workers).started();
  const plans = fc.array(fc.tuple(move, fc.constantFrom(0, 0, 0, 3, 30)), { maxLength: 24, size: 'max' });

  const property = fc.asyncProperty(fc.constantFrom('app.log', 'app.log*'), plans, async (name, plan) => {
    const folder = fs.mkdtempSync(join(root, 'run-'));
    const { written, steps } = logIn(folder);
    let state = fs.mkdtempSync(join(root, 'state-'));
    let source;
    const warnings = [];
    const start = async () => {
      if (source) return;
      source = runSource({ follow: join(folder, name), match: '(?<line>.*)', metrics }, state, workers);
      await source.source.ready;
    };
    const stop = async () => {
      await source?.stop();
      warnings.push(...(source?.warnings ?? []));
      source = undefined;
    };
    const counted = () =>
      Object.entries(source.values())
        .map(([series, count]) => `${series} ${count}`)
        .sort();
    const catchUp = async () => {
      await start();
      const expected = written.map((line) => `lines ${line} 1`).sort();
      await expect.poll(counted, { interval: 5, timeout: 15_000 }).toEqual(expected);
    };
    /** As if the clock had been off by this much when the source last saved. */
    const stepClock = async (ms) => {
      await catchUp();
      await stop();
      const path = statePath(state, 'test');
      const saved = JSON.parse(fs.readFileSync(path, 'utf8'));
      saved.follow.seenUntil += ms;
      fs.writeFileSync(path, JSON.stringify(saved));
    };
    const moves = {
      start,
      stop,
      'catch up': catchUp,
      pause: () => delay(50),
      'clock ahead': () => stepClock(DAY_MS),
      'clock behind': () => stepClock(-DAY_MS),
      'kill the worker': () => workersOf(process.pid).forEach((pid) => process.kill(pid, 'SIGKILL')),
      // What is on disk at any moment is what a kill would leave.
      async crash() {
        const left = fs.mkdtempSync(join(root, 'state-'));
        const from = dirname(statePath(state, 'test'));
        fs.mkdirSync(join(left, 'sources'), 0o700);
        fs.linkSync(join(from, 'test.json'), statePath(left, 'test'));
        const appended = join(from, 'test.json.appended');
        if (fs.existsSync(appended)) fs.copyFileSync(appended, `${statePath(left, 'test')}.appended`);
        await stop();
        state = left;
      },
    };

    try {
      await start();
      for (const [name, pauseMs] of plan) {
        for (const step of steps[name] ?? [moves[name]])
          await Promise.all([step(), pauseMs > 0 && delay(pauseMs)]);
        // The manual's limit: a copy must be seen before its original is rotated, or it looks like a later file.
        if (name === 'copy') await stop().then(catchUp);
      }
      // A last line shows that all before it has been looked at, and a restart that nothing comes again.
      for (const step of [steps.write[0], catchUp, stop, steps.write[0], catchUp]) await step();
    } finally {
      await stop();
    }
    // A worker that is killed as it starts is rightly reported.
    const hasKills = plan.some(([name]) => name === 'kill the worker');
    const isDue = (warning) =>
      warning.startsWith('no file matches') ||
      (hasKills && warning.endsWith('its worker was killed by SIGKILL'));
    expect(warnings.filter((warning) => !isDue(warning))).toEqual([]);
    fs.rmSync(folder, { recursive: true });
  });
  // A failure depends on timing, so shrinking it would only use up the time limit, and hide the case.
  await fc.assert(property, { endOnFailure: true, ...(process.env.FUZZ_SECONDS ? {} : { numRuns: 12 }) });
});
