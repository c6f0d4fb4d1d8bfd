import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { MAX_LINE_BYTES } from '../../../src/lines/splitter.js';
import { MAX_FOLLOWED_FILES, MAX_LISTED_NAMES, findMatches } from '../../../src/sources/follow/finder.js';
import { parseGlob } from '../../../src/sources/follow/glob.js';
import { tempFolder } from '../../support/programs.js';
import { follow } from './following.js';

const { appendFileSync: append, renameSync: rename, truncateSync: truncate, writeFileSync: write } = fs;

function logWith(text) {
  const log = join(tempFolder(), 'app.log');
  if (text !== undefined) write(log, text);
  return log;
}

function copyAndTruncate(log, copy = `${log}.1`) {
  fs.copyFileSync(log, copy);
  truncate(log);
}

const openFiles = (log) =>
  fs.readdirSync('/proc/self/fd').filter((fd) => {
    const link = `/proc/self/fd/${fd}`;
    return fs.existsSync(link) && fs.readlinkSync(link).startsWith(log);
  }).length;

describe('where reading starts', () => {
  test('at the end of an existing file, but with the whole of a line under way', async () => {
    const log = logWith('old\nhal');
    const tail = follow(log);
    append(log, 'f\nnew\n');
    await tail.gives(['half', 'new']);
  });

  test('at its start when asked', async () => {
    await follow(logWith('old\n'), { from: 'start' }).gives(['old']);
  });

  test('at the start of a file that appears later, in a folder that does too', async () => {
    const log = join(tempFolder(), 'later/app.log');
    const tail = follow(log);
    await tail.settle();
    fs.mkdirSync(dirname(log));
    write(log, 'a\nb\n');
    await tail.gives(['a', 'b']);
    expect(tail.warnings).toEqual([]);
  });

  test('a line written in halves comes once, whole', async () => {
    const log = logWith('');
    const tail = follow(log);
    append(log, 'a\nfirst ');
    await tail.gives(['a']);
    append(log, 'second\n');
    await tail.gives(['a', 'first second']);
  });

  test('a write is noticed without waiting for a scan', async () => {
    const log = logWith('');
    const tail = follow(log, { timing: { scanMs: 2 ** 30 } });
    for (const count of [1, 2, 3]) {
      append(log, 'line\n');
      await expect.poll(() => tail.lines().length).toBe(count);
    }
  });

  test('a backlog comes a MiB at a time, with a pause after each', async () => {
    const events = [];
    const tail = follow(logWith(`${'x'.repeat(99)}\n`.repeat(40_000)), {
      from: 'start',
      receive: (bytes) => events.push(bytes.length),
      pause: async () => void events.push('pause'),
    });
    await tail.settle();
    const betweenPauses = events
      .join()
      .split('pause')
      .map((sizes) => sizes.split(',').reduce((a, b) => a + +b, 0));
    expect(Math.max(...betweenPauses)).toBeLessThan(2 ** 20 + 100);
    expect(betweenPauses.reduce((a, b) => a + b)).toBe(4_000_000);
  });

  test('a line past the limit comes in pieces', async () => {
    const kinds = [];
    follow(logWith(`${'x'.repeat(MAX_LINE_BYTES + 1)}\na\n`), {
      from: 'start',
      receive: (bytes, kind) => kinds.push(kind),
    });
    await expect.poll(() => kinds).toEqual(['piece', 'rest', 'lines']);
  });
});

// Each change is made in one synchronous step, so the follower sees only its outcome.
const CHANGES = {
  'rename and create, with unread lines': (log) => {
    append(log, 'b\n');
    rename(log, `${log}.1`);
    write(log, 'c\n');
  },
  'a rename to an unrelated name': (log) => {
    append(log, 'b\n');
    rename(log, join(dirname(log), 'yesterday'));
    write(log, 'c\n');
  },
  'two rotations': (log) => {
    rename(log, `${log}.2`);
    write(log, 'b\n');
    rename(log, `${log}.1`);
    write(log, 'c\n');
  },
  'copy and truncate, with unread lines': (log) => {
    append(log, 'b\n');
    copyAndTruncate(log);
    append(log, 'c\n');
  },
  'copy and truncate, twice': (log) => {
    copyAndTruncate(log, `${log}.2`);
    append(log, 'b\n');
    copyAndTruncate(log);
    append(log, 'c\n');
  },
  'truncation and growth past the old size': (log) => write(log, 'b\nc\n'),
  'a NUL hole after truncation': (log) => {
    const fd = fs.openSync(log, 'r+');
    truncate(log);
    fs.writeSync(fd, 'b\nc\n', 2 ** 36 + 7);
    fs.closeSync(fd);
  },
  'removal and a new file': (log) => {
    fs.rmSync(log);
    write(log, 'b\nc\n');
  },
  'rotation with compression': (log) => {
    write(`${log}.1.gz`, gzipSync('a\n'));
    fs.rmSync(log);
    write(log, 'b\nc\n');
  },
};

describe.each(['app.log', 'app.log*'])('following %s', (name) => {
  async function afterLineA() {
    const log = logWith('');
    write(`${log}.9`, 'history\n');
    const pattern = join(dirname(log), name);
    const tail = follow(pattern);
    await tail.settle();
    append(log, 'a\n');
    await tail.gives(['a']);
    return { log, pattern, tail };
  }

  test.each(Object.keys(CHANGES))('%s', async (change) => {
    const { log, tail } = await afterLineA();
    CHANGES[change](log);
    await expect.poll(() => tail.lines().length).toBeGreaterThan(2);
    await tail.settle();
    expect(tail.lines().sort()).toEqual(['a', 'b', 'c']);
  });

  test.each(Object.keys(CHANGES))('%s, while stopped', async (change) => {
    const { log, pattern, tail } = await afterLineA();
    const bookmark = await tail.stop();
    CHANGES[change](log);
    const next = follow(pattern, { bookmark });
    await expect.poll(() => next.lines().sort()).toEqual(['b', 'c']);
    await next.settle();
    expect(next.lines()).toHaveLength(2);
    await follow(pattern, { bookmark: await next.stop() }).gives([]);
  });

  test('a copy is not counted while its original waits to be truncated', async () => {
    const { log, tail } = await afterLineA();
    fs.copyFileSync(log, `${log}.1`);
    append(log, 'b\n');
    await tail.gives(['a', 'b']);
    truncate(log);
    append(log, 'c\n');
    await tail.gives(['a', 'b', 'c']);
  });

  test('a new file with the same content as the rotated one is counted', async () => {
    const { log, tail } = await afterLineA();
    rename(log, `${log}.2`);
    write(`${log}.1`, 'a\n');
    write(log, 'a\n');
    await tail.gives(['a', 'a', 'a']);
  });
});

describe('a file that lost its name', () => {
  test('is read on, since its writer may not have reopened', async () => {
    const log = logWith('');
    const tail = follow(log);
    rename(log, `${log}.1`);
    write(log, 'new\n');
    await tail.gives(['new']);
    append(`${log}.1`, 'late\n');
    await tail.gives(['new', 'late']);
  });

  test('is closed once quiet, its last line given, and resumed if it comes back', async () => {
    const log = logWith('');
    const tail = follow(log, { timing: { renamedMs: 30 } });
    append(log, 'a\nunfinished');
    rename(log, `${log}.1`);
    await tail.gives(['a', 'unfinished']);
    expect(openFiles(log)).toBe(0);
    append(`${log}.1`, 'b\n');
    rename(`${log}.1`, log);
    await tail.gives(['a', 'unfinished', 'b']);
  });

  test('is not opened again at each later rotation, unless it has grown', async () => {
    const log = logWith('');
    const old = ['1', '2', '3'].map((suffix) => `${log}.${suffix}`);
    const first = follow(log);
    for (const [index, name] of old.entries()) {
      append(log, `${index}\n`);
      await first.gives(['0', '1', '2'].slice(0, index + 1));
      rename(log, name);
    }
    const bookmark = await first.stop();
    append(old[0], 'late\n');
    for (const name of old) fs.utimesSync(name, 1000, 1000);
    await follow(log, { bookmark }).gives(['late']);
    expect(openFiles(log)).toBe(1);
  });

  test('is closed sooner if it was removed', async () => {
    const log = logWith('');
    follow(log, { timing: { removedMs: 30, renamedMs: Infinity } });
    expect(openFiles(log)).toBe(1);
    fs.rmSync(log);
    await expect.poll(() => openFiles(log)).toBe(0);
  });

  test('a swapped symlink leads to the new target, and the old one is finished', async () => {
    const log = logWith();
    const [first, second] = [logWith(''), logWith('b\n')];
    const point = (target) => execFileSync('ln', ['-sfn', target, log]);
    point(first);
    const tail = follow(log);
    point(second);
    await tail.gives(['b']);
    const bookmark = await tail.stop();
    append(first, 'a\n');
    await follow(log, { bookmark }).gives(['a']);
  });
});

describe('after a restart', () => {
  test('a line that was half written comes whole', async () => {
    const log = logWith('a\nhal');
    const tail = follow(log, { from: 'start' });
    await tail.gives(['a']);
    const bookmark = await tail.stop();
    append(log, 'f\n');
    await follow(log, { from: 'start', bookmark }).gives(['half']);
  });

  test('a reused inode is read from its start, even under the same long banner', async () => {
    const banner = '#'.repeat(1000);
    const log = logWith(`${banner}\nold\n`);
    const bookmark = await follow(log).stop();
    // Rewriting in place is what a reused inode looks like, on any file system.
    write(log, `${banner}\nnew\nnewer\n`);
    await follow(log, { bookmark }).gives([banner, 'new', 'newer']);
  });

  test('a file that appeared meanwhile is read from its start', async () => {
    const log = logWith();
    const bookmark = await follow(log).stop();
    write(log, 'a\n');
    await follow(log, { bookmark }).gives(['a']);
  });

  test('a file whose file system comes late is resumed', async () => {
    const log = logWith('old\n');
    const away = join(tempFolder(), 'away');
    const bookmark = await follow(log).stop();
    rename(log, away);
    const tail = follow(log, { bookmark });
    await tail.settle();
    append(away, 'a\n');
    rename(away, log);
    await tail.gives(['a']);
  });

  test('a wider pattern resumes known files, and skips the history of the others', async () => {
    const log = logWith('');
    const bookmark = await follow(log).stop();
    append(log, 'a\n');
    write(join(dirname(log), 'other.log'), 'history\n');
    await follow(join(dirname(log), '*.log'), { bookmark }).gives(['a']);
  });
});

describe('globs', () => {
  test('a new match is read from its start, even with the content of another', async () => {
    const folder = tempFolder();
    for (const site of ['a', 'b']) fs.mkdirSync(join(folder, site));
    write(join(folder, 'a/one.log'), 'same\n');
    const tail = follow(join(folder, '*/*.log'));
    for (const name of ['b/two.log', 'b/no.txt', 'b/.hidden.log']) write(join(folder, name), 'same\n');
    await tail.gives(['same']);
  });

  test('a file with two matching names is read once', async () => {
    const log = logWith('a\n');
    fs.symlinkSync(log, `${log}.current`);
    await follow(`${log}*`, { from: 'start' }).gives(['a']);
  });

  test('one file past the limit is refused, until it goes', async () => {
    const log = logWith('a\n');
    for (let n = 0; n < MAX_FOLLOWED_FILES; n++) write(`${log}x${n}`, '');
    const tail = follow(`${log}*`, { from: 'start' });
    await tail.gives([]);
    expect(tail.warnings).toEqual([`cannot follow ${log}*: matches more than 1000 files`]);
    fs.rmSync(`${log}x0`);
    await tail.gives(['a']);
  });

  test('one name past the limit of a listing is refused', () => {
    const log = logWith('');
    const find = () => findMatches(parseGlob(join(dirname(log), '*.log')), expect.fail).matches;
    for (let n = 1; n < MAX_LISTED_NAMES; n++) fs.linkSync(log, `${log}x${n}`);
    expect(find()).toHaveLength(1);
    write(`${log}x`, '');
    expect(find).toThrow('more than 20000 names');
  });
});

test.each(['app.log', '*.log'])(
  'while %s is idle scans stop, and any change brings them back',
  async (name) => {
    const log = logWith();
    const tail = follow(join(dirname(log), name), { timing: { glances: Infinity, removedMs: 0 } });
    const lines = [];
    const create = (text) => (fs.rmSync(log, { force: true }), write(log, text));
    for (const change of [create, create, (text) => write(log, text)]) {
      let scans;
      const scansSinceLastPoll = () => -scans + (scans = tail.scans());
      await expect.poll(scansSinceLastPoll, { interval: 100 }).toBe(0);
      change(`${lines.push(String(lines.length + 1))}\n`);
      await expect.poll(tail.lines).toEqual(lines);
    }
  },
);

test('absence is told once each time, but not while a rotated file is still read', async () => {
  const log = logWith();
  let told = 0;
  const tail = follow(log, { onAbsence: () => told++, timing: { removedMs: 0 } });
  await tail.settle();
  expect(told).toBe(1);
  write(log, 'a\n');
  await tail.gives(['a']);
  fs.renameSync(log, `${log}.1`);
  await tail.settle();
  expect(told).toBe(1);
  fs.rmSync(`${log}.1`);
  await expect.poll(() => told).toBe(2);
});

test('a FIFO is refused, once, without blocking', async () => {
  const log = logWith();
  execFileSync('mkfifo', [log]);
  const tail = follow(log);
  await tail.settle();
  expect(tail.warnings).toEqual([`cannot follow ${log}: not a regular file`]);
});
