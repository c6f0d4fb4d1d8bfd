import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_LINE_BYTES } from '../../src/lines/splitter.js';
import { FileSet } from '../../src/follow/file-set.js';
import { MAX_FOLLOWED_FILES } from '../../src/follow/finder.js';
import { MAX_LISTED_NAMES } from '../../src/follow/folder.js';
import { LogFile } from '../../src/follow/log-file.js';
import { MAX_REMEMBERED_FILES } from '../../src/follow/rotation.js';
import { MAX_NEW_ROTATIONS } from '../../src/follow/survey.js';
import { Rest } from '../../src/os/rest.js';
import { openPaths } from '../support/processes.js';
import { tempFolder } from '../support/programs.js';
import { follow, followUntil } from './following.js';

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

function pack(from, to) {
  write(to, gzipSync(fs.readFileSync(from)));
  fs.rmSync(from);
}

const openFiles = (log) => openPaths(process.pid).filter((path) => path.startsWith(log)).length;

describe('where reading starts', () => {
  test('at the end of an existing file, but with the whole of a line under way', async () => {
    const log = logWith('old\nhal');
    const tail = await follow(log);
    append(log, 'f\nnew\n');
    await tail.gives(['half', 'new']);
  });

  test('at its start when asked', async () => {
    await (await follow(logWith('old\n'), { from: 'start' })).gives(['old']);
  });

  test('at the start of a file that appears later, in a folder that does too', async () => {
    const log = join(tempFolder(), 'later/app.log');
    const tail = await follow(log);
    await tail.settle();
    fs.mkdirSync(dirname(log));
    write(log, 'a\nb\n');
    await tail.gives(['a', 'b']);
    expect(tail.warnings).toEqual([]);
  });

  test('a line written in halves comes once, whole', async () => {
    const log = logWith('');
    const tail = await follow(log);
    append(log, 'a\nfirst ');
    await tail.gives(['a']);
    append(log, 'second\n');
    await tail.gives(['a', 'first second']);
  });

  test('a write is noticed without waiting for a scan', async () => {
    const log = logWith('');
    const tail = await follow(log, { timing: { scanMs: 2 ** 30 } });
    for (const count of [1, 2, 3]) {
      append(log, 'line\n');
      await expect.poll(() => tail.lines().length).toBe(count);
    }
  });

  test('a backlog comes a MiB at a time, with a pause after each', async () => {
    const events = [];
    const tail = await follow(logWith(`${'x'.repeat(99)}\n`.repeat(40_000)), {
      from: 'start',
      receive: (bytes) => events.push(bytes.length),
      onTurn: () => events.push('pause'),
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
    await follow(logWith(`${'x'.repeat(MAX_LINE_BYTES + 1)}\na\n`), {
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
  'a hole that makes the file a terabyte longer, in the middle of a line': (log) => {
    append(log, 'b');
    truncate(log, 2 ** 40);
    append(log, 'c\n');
  },
  'NULs that were really written': (log) => append(log, `${'\0'.repeat(3_000_000)}b\n${'\0'.repeat(128)}c\n`),
  'compression of a file with unread lines': (log) => {
    append(log, 'b\n');
    pack(log, `${log}.1.gz`);
    write(log, 'c\n');
  },
  'two rotations, each compressed': (log) => {
    pack(log, `${log}.2.gz`);
    write(log, 'b\n');
    pack(log, `${log}.1.gz`);
    write(log, 'c\n');
  },
  'a copy of the renamed file': (log) => {
    append(log, 'b\n');
    rename(log, `${log}.tmp`);
    write(log, 'c\n');
    fs.copyFileSync(`${log}.tmp`, `${log}.1`);
    fs.rmSync(`${log}.tmp`);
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
    const tail = await follow(pattern);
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
    const checkpoint = await tail.stop();
    CHANGES[change](log);
    const next = await follow(pattern, { checkpoint });
    await expect.poll(() => next.lines().sort()).toEqual(['b', 'c']);
    await next.settle();
    expect(next.lines()).toHaveLength(2);
    await (await follow(pattern, { checkpoint: await next.stop() })).gives([]);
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

  test('a renamed file that is copied and removed, with a scan after each step, is counted once', async () => {
    const { log, pattern, tail } = await afterLineA();
    const steps = [
      () => rename(log, `${log}.tmp`),
      () => write(`${log}.1`, ''),
      () => append(`${log}.1`, 'a\n'),
      () => fs.rmSync(`${log}.tmp`),
    ];
    for (const step of steps) {
      step();
      await tail.settle();
    }
    write(log, 'b\n');
    await tail.gives(['a', 'b']);
    await followUntil([], pattern, { checkpoint: await tail.stop() });
  });

  test('an empty file that is rotated in turn does not take the copy of the one before', async () => {
    const { log, pattern, tail } = await afterLineA();
    rename(log, `${log}.tmp`);
    write(log, '');
    await tail.settle();
    const checkpoint = await tail.stop();
    write(`${log}.2`, 'a\n');
    write(`${log}.1`, '');
    for (const path of [`${log}.tmp`, log]) fs.rmSync(path);
    write(log, 'b\n');
    await followUntil(['b'], pattern, { checkpoint });
  });

  test('an old rotation that is removed while stopped is no loss', async () => {
    const { log, pattern, tail } = await afterLineA();
    const checkpoint = await tail.stop();
    fs.rmSync(`${log}.9`);
    append(log, 'b\n');
    await followUntil(['b'], pattern, { checkpoint });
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
    const tail = await follow(log);
    rename(log, `${log}.1`);
    write(log, 'new\n');
    await tail.gives(['new']);
    append(`${log}.1`, 'late\n');
    await tail.gives(['new', 'late']);
  });

  test('is closed once quiet, its last line given, and resumed if it comes back', async () => {
    const log = logWith('');
    const tail = await follow(log, { timing: { renamedMs: 30 } });
    append(log, 'a\nunfinished');
    rename(log, `${log}.1`);
    await tail.gives(['a', 'unfinished']);
    expect(openFiles(log)).toBe(0);
    append(`${log}.1`, 'b\n');
    rename(`${log}.1`, log);
    await tail.gives(['a', 'unfinished', 'b']);
  });

  test('is opened again when a writer that never let go of it goes on', async () => {
    const log = logWith('a\n');
    const tail = await follow(log, { timing: { renamedMs: 0, calmLooks: Infinity } });
    rename(log, `${log}.1`);
    write(log, '');
    await expect.poll(() => openFiles(`${log}.1`)).toBe(0);
    let scans;
    await expect.poll(() => -scans + (scans = tail.scans()), { interval: 100 }).toBe(0);
    append(`${log}.1`, 'late\n');
    await expect.poll(tail.lines).toEqual(['late']);
  });

  test('is not opened again at each later rotation, unless it has grown', async () => {
    const log = logWith('');
    const old = ['1', '2', '3'].map((suffix) => `${log}.${suffix}`);
    const first = await follow(log, { timing: { renamedMs: 0 } });
    for (const [index, name] of old.entries()) {
      append(log, `${index}\n`);
      await first.gives(['0', '1', '2'].slice(0, index + 1));
      rename(log, name);
    }
    await expect.poll(() => openFiles(log)).toBe(0);
    const checkpoint = await first.stop();
    append(old[0], 'late\n');
    for (const name of old) fs.utimesSync(name, 1000, 1000);
    await (await follow(log, { checkpoint })).gives(['late']);
    expect(openFiles(log)).toBe(1);
  });

  test('is closed sooner if it was removed', async () => {
    const log = logWith('');
    await follow(log, { timing: { removedMs: 30, renamedMs: Infinity } });
    expect(openFiles(log)).toBe(1);
    fs.rmSync(log);
    await expect.poll(() => openFiles(log)).toBe(0);
  });

  test('a swapped symlink leads to the new target, and the old one is finished', async () => {
    const log = logWith();
    const [first, second] = [logWith(''), logWith('b\n')];
    const point = (target) => execFileSync('ln', ['-sfn', target, log]);
    point(first);
    const tail = await follow(log);
    point(second);
    await tail.gives(['b']);
    const checkpoint = await tail.stop();
    append(first, 'a\n');
    await (await follow(log, { checkpoint })).gives(['a']);
  });
});

describe('after a restart', () => {
  test('a line that was half written comes whole', async () => {
    const log = logWith('a\nhal');
    const tail = await follow(log, { from: 'start' });
    await tail.gives(['a']);
    const checkpoint = await tail.stop();
    append(log, 'f\n');
    await (await follow(log, { from: 'start', checkpoint })).gives(['half']);
  });

  test('a reused inode is read from its start, even under the same long banner', async () => {
    const banner = '#'.repeat(1000);
    const log = logWith(`${banner}\nold\n`);
    const checkpoint = await (await follow(log)).stop();
    // Rewriting in place is what a reused inode looks like, on any file system.
    write(log, `${banner}\nnew\nnewer\n`);
    await (await follow(log, { checkpoint })).gives([banner, 'new', 'newer']);
  });

  test('a file that appeared meanwhile is read from its start', async () => {
    const log = logWith();
    const checkpoint = await (await follow(log)).stop();
    write(log, 'a\n');
    await (await follow(log, { checkpoint })).gives(['a']);
  });

  test('a file whose file system comes late is resumed', async () => {
    const log = logWith('old\n');
    const away = join(tempFolder(), 'away');
    const checkpoint = await (await follow(log)).stop();
    rename(log, away);
    const tail = await follow(log, { checkpoint });
    await tail.settle();
    append(away, 'a\n');
    rename(away, log);
    await tail.gives(['a']);
  });

  test('a wider pattern resumes known files, and skips the history of the others', async () => {
    const log = logWith('');
    const checkpoint = await (await follow(log)).stop();
    append(log, 'a\n');
    write(join(dirname(log), 'other.log'), 'history\n');
    await (await follow(join(dirname(log), '*.log'), { checkpoint })).gives(['a']);
  });
});

describe('globs', () => {
  test('a new match is read from its start, even with the content of another', async () => {
    const folder = tempFolder();
    for (const site of ['a', 'b']) fs.mkdirSync(join(folder, site));
    write(join(folder, 'a/one.log'), 'same\n');
    const tail = await follow(join(folder, '*/*.log'));
    for (const name of ['b/two.log', 'b/no.txt', 'b/.hidden.log']) write(join(folder, name), 'same\n');
    await tail.gives(['same']);
  });

  test('a file with two matching names is read once', async () => {
    const log = logWith('a\n');
    fs.symlinkSync(log, `${log}.current`);
    await (await follow(`${log}*`, { from: 'start' })).gives(['a']);
  });

  test('one file past the limit is refused, until it goes', async () => {
    const log = logWith('a\n');
    for (let n = 0; n < MAX_FOLLOWED_FILES; n++) write(`${log}x${n}`, '');
    const tail = await follow(`${log}*`, { from: 'start' });
    await tail.gives([]);
    expect(tail.warnings).toEqual([`cannot follow ${log}*: matches more than 1000 files`]);
    fs.rmSync(`${log}x0`);
    await tail.gives(['a']);
  });

  test.each([
    ['matches more than 1000 files', MAX_FOLLOWED_FILES, '.log'],
    ['its folders hold more than 100000 names', MAX_LISTED_NAMES, '.txt'],
  ])('when it %s, a file that was followed before goes on', async (limit, count, extension) => {
    const log = logWith('');
    const pattern = join(dirname(log), '*.log');
    const checkpoint = await followUntil([], pattern);
    // Links are quicker to make than files, but an inode can have only so many.
    for (let n = 0; n < count; n++) {
      if (n % 50_000 === 0) write(`${log}x${n}${extension}`, 'other\n');
      else fs.linkSync(`${log}x${n - (n % 50_000)}${extension}`, `${log}x${n}${extension}`);
    }
    append(log, 'a\n');
    const tail = await follow(pattern, { checkpoint, timing: { scanMs: 2 ** 30 } });
    await expect.poll(tail.lines).toEqual(['a']);
    expect(tail.warnings).toEqual([`cannot follow ${pattern}: ${limit}`]);
  });

  test('a list follows what any of its patterns matches, once', async () => {
    const [one, other] = [logWith('a\n'), logWith('b\n')];
    const tail = await follow([one, `${one}*`, other], { from: 'start' });
    await expect.poll(() => tail.lines().sort()).toEqual(['a', 'b']);
    await tail.settle();
    expect(tail.lines()).toHaveLength(2);
  });

  test('of 1,000 files, each truncated three times, every line comes once', async () => {
    const folder = tempFolder();
    const logs = Array.from({ length: MAX_FOLLOWED_FILES }, (_, n) => join(folder, `site${n}.log`));
    const round = (n) => logs.map((log) => (append(log, `${log} ${n}\n`), `${log} ${n}`));
    const rotate = (n) => logs.forEach((log) => copyAndTruncate(log, `${log}.${n}`));
    const written = round(0);
    const first = await follow(join(folder, '*.log'), { from: 'start' });
    for (const n of [1, 2]) {
      await expect.poll(() => first.lines().length).toBe(written.length);
      rotate(n);
      written.push(...round(n));
    }
    await expect.poll(() => first.lines().length).toBe(written.length);
    const checkpoint = await first.stop();
    written.push(...round(3));
    rotate(3);
    written.push(...round(4));
    const next = await follow(join(folder, '*.log'), { checkpoint });
    await expect.poll(() => next.lines().length).toBe(2 * logs.length);
    await expect.poll(() => openFiles(folder)).toBeLessThanOrEqual(logs.length + 100);
    const last = await followUntil([], join(folder, '*.log'), { checkpoint: await next.stop() });
    expect(last.positions.filter(({ role }) => role)).toHaveLength(MAX_REMEMBERED_FILES);
    expect([...first.lines(), ...next.lines()].sort()).toEqual(written.sort());
    expect([...first.warnings, ...next.warnings]).toEqual([]);
  });
});

describe.each([
  ['app.log', 'app-8080.log'],
  ['worker', 'worker-2'],
  ['worker', 'worker.2'],
])('beside %s, a live %s', (name, neighbour) => {
  test.each(['before', 'after'])('that came %s the start is no rotation', async (when) => {
    const folder = tempFolder();
    const [log, other] = [join(folder, name), join(folder, neighbour)];
    write(log, 'a\n');
    if (when === 'before') write(other, 'theirs\n');
    const tail = await follow(log, { from: 'start' });
    append(other, 'theirs\n');
    await tail.gives(['a']);
    rename(log, `${log}.1`);
    write(log, 'b\n');
    append(other, 'theirs\n');
    await tail.gives(['a', 'b']);
    const checkpoint = await tail.stop();
    copyAndTruncate(log, `${log}-20260131`);
    append(other, 'theirs\n');
    await followUntil([], log, { checkpoint });
  });
});

describe('where every line is alike', () => {
  const lines = (count) => 'x\n'.repeat(count);

  test('packed generations are told apart by their order', async () => {
    const log = logWith(lines(300));
    const tail = await follow(log, { from: 'start', timing: { renamedMs: 0 } });
    rename(log, `${log}.1`);
    write(log, lines(200));
    await tail.gives(Array(500).fill('x'));
    const checkpoint = await tail.stop();
    fs.rmSync(`${log}.1`);
    append(log, lines(5));
    pack(log, `${log}.2.gz`);
    write(`${log}.1`, lines(400));
    write(log, lines(7));
    // Written this close together, they may share a time anyway.
    const time = Date.now() / 1000 + 1;
    for (const path of [`${log}.2.gz`, `${log}.1`, log]) fs.utimesSync(path, time, time);
    await followUntil(Array(412).fill('x'), log, { checkpoint });
  });
});

describe('while the follower is stopped', () => {
  const BANNER = `${'#'.repeat(300)}\n`;
  const copyPackAndTruncate = (log, number) => {
    write(`${log}.${number}.gz`, gzipSync(fs.readFileSync(log)));
    truncate(log);
  };
  async function expectAfter(change, expected, { start = 'a\n', name = 'app.log' } = {}) {
    const log = logWith(start);
    const pattern = join(dirname(log), name);
    const checkpoint = await (await follow(pattern)).stop();
    change(log);
    const tail = await follow(pattern, { checkpoint });
    const lines = () =>
      tail
        .lines()
        .filter((line) => !line.startsWith('#'))
        .sort();
    await expect.poll(lines).toEqual(expected);
    await tail.settle();
    expect([lines(), tail.warnings]).toEqual([expected, []]);
  }

  test('packed copies under one long banner are no copies of the present file', () =>
    expectAfter(
      (log) =>
        ['b', 'c'].forEach(
          (line, at) => (copyPackAndTruncate(log, 2 - at), append(log, `${BANNER}${line}\n`)),
        ),
      ['b', 'c'],
      { start: `${BANNER}a\n` },
    ));

  test('nor are those of a writer that goes on at its old offset', () =>
    expectAfter(
      (log) => {
        const fd = fs.openSync(log, 'r+');
        ['b', 'c'].forEach(
          (line, at) => (
            copyPackAndTruncate(log, 2 - at),
            fs.writeSync(fd, `${line}\n`, BANNER.length + 2 * at)
          ),
        );
        fs.closeSync(fd);
      },
      ['b', 'c'],
      { start: BANNER },
    ));

  test('a log with control characters is rotated like any other', () => {
    const line = (word) => `${word}${'\x01k=v'.repeat(20)}`;
    const rotate = (log) => (
      append(log, `${line('b')}\n`),
      copyAndTruncate(log, `${log}.2`),
      write(log, `${line('c')}\n`),
      copyAndTruncate(log)
    );
    return expectAfter(rotate, [line('b'), line('c')], { start: `${line('a')}\n` });
  });

  test('a file that a glob would have matched comes and is packed', () =>
    expectAfter((log) => write(join(dirname(log), 'other.log.gz'), gzipSync('b\n')), ['b'], {
      name: '*.log',
    }));

  test('a packed file gets the name of an old plain one', () =>
    expectAfter(
      (log) => {
        write(`${log}.2`, 'history\n');
        fs.utimesSync(`${log}.2`, 1000, 1000);
        append(log, 'b\n');
        pack(log, `${log}.2.gz`);
        // As a later rename would.
        for (
          const { mtimeMs } = fs.statSync(`${log}.2.gz`);
          fs.statSync(`${log}.2.gz`).ctimeMs < mtimeMs + 1;
        )
          fs.chmodSync(`${log}.2.gz`, 0o644);
        write(log, 'c\n');
      },
      ['b', 'c'],
    ));
});

test('a file that is packed and removed just after it was looked at is not read again', async () => {
  const log = logWith('a\n');
  const files = new FileSet({ patterns: [log], from: 'end' }, { notify: expect.fail });
  onTestFinished(() => files.open.forEach((file) => file.close()));
  await expect.poll(() => files.scan()).toBe(true);
  pack(log, `${log}.1.gz`);
  write(log, '');
  await expect.poll(() => files.scan()).toBe(true);
  expect([...files.open.values()].map(({ isPacked }) => isPacked)).toEqual([false, false]);
});

describe('from the end', () => {
  test('a pattern that is over its limit costs another none of its lines', async () => {
    const [log, other] = [logWith('old\n'), logWith('')];
    for (let n = 0; n < MAX_FOLLOWED_FILES; n++) fs.linkSync(other, `${other}x${n}`);
    const tail = await follow([log, `${other}*`]);
    rename(log, `${log}.1`);
    write(log, 'a\n');
    await tail.gives(['a']);
  });

  test('a path that could not be reached at first has history too', async () => {
    const [link, log] = [logWith(), logWith('old\n')];
    fs.symlinkSync(link, link);
    const tail = await follow(link);
    expect(tail.warnings).toEqual([expect.stringContaining('ELOOP')]);
    execFileSync('ln', ['-sfT', log, link]);
    await tail.gives([]);
    append(log, 'a\n');
    await tail.gives(['a']);
  });
});

test.skipIf(!fs.existsSync('/dev/shm'))(
  'a file too large to count in is refused, until it is truncated',
  async () => {
    const folder = fs.mkdtempSync('/dev/shm/pcp-pipe-test-');
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    const log = join(folder, 'app.log');
    write(log, '');
    const tail = await follow(log);
    execFileSync('truncate', ['-s', '9P', log]);
    await expect.poll(() => tail.warnings).toEqual([`cannot follow ${log}: it is larger than 4 PiB`]);
    write(log, 'a\n');
    await tail.gives(['a']);
  },
);

describe('a clock that is set', () => {
  const DAY_MS = 86_400_000;
  const shiftClock = (ms) => {
    const realNow = Date.now;
    const spy = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);
    onTestFinished(() => spy.mockRestore());
    return () => spy.mockRestore();
  };
  const rotateTwice = (log) => {
    append(log, 'b\n');
    rename(log, `${log}.2`);
    write(`${log}.1`, 'c\n');
    write(log, 'd\n');
  };
  function withHistory() {
    const log = logWith();
    for (const hours of [3, 2]) {
      write(`${log}.${hours + 5}`, 'history\n');
      fs.utimesSync(`${log}.${hours + 5}`, 0, Date.now() / 1000 - hours * 3600);
    }
    write(log, 'a\n');
    return log;
  }

  test.each([DAY_MS, -DAY_MS])(
    'off by %i ms for a while loses no later file, and finds no old one',
    async (ms) => {
      const log = withHistory();
      const tail = await follow(log, { from: 'start' });
      const restore = shiftClock(ms);
      write(`${log}x`, '');
      await tail.gives(['a']);
      restore();
      const checkpoint = await tail.stop();
      rotateTwice(log);
      const next = await follow(log, { checkpoint });
      await next.settle();
      expect(next.lines().sort()).toEqual(['b', 'c', 'd']);
    },
  );

  test('back twice does not count a copy that was made in between', async () => {
    const log = logWith('a\n');
    const secondsAgo = (path, seconds) => fs.utimesSync(path, 0, Date.now() / 1000 - seconds);
    const savedAhead = (checkpoint) => ({ checkpoint: { ...checkpoint, seenUntil: Date.now() + DAY_MS } });
    secondsAgo(log, 20);
    const first = await followUntil(['a'], log, { from: 'start' });
    fs.copyFileSync(log, `${log}.1`);
    secondsAgo(`${log}.1`, 10);
    const second = await followUntil([], log, savedAhead(first));
    rename(`${log}.1`, `${log}.2`);
    rename(log, `${log}.1`);
    write(log, 'b\n');
    await followUntil(['b'], log, savedAhead(second));
  });

  test('back after the last save loses no file', async () => {
    const log = withHistory();
    const restore = shiftClock(DAY_MS);
    const checkpoint = await followUntil(['a'], log, { from: 'start' });
    restore();
    expect(checkpoint.seenUntil).toBeGreaterThan(Date.now());
    rotateTwice(log);
    const next = await follow(log, { checkpoint });
    await next.settle();
    expect(next.lines().sort()).toEqual(['b', 'c', 'd']);
  });
});

describe('lines that cannot be had', () => {
  test.each([
    ['moved to another folder', (log) => rename(log, join(tempFolder(), 'app.log.1'))],
    ['truncated', (log) => truncate(log)],
    ['packed with xz', (log) => (write(`${log}.1.xz`, '\xfd7zXZ'), fs.rmSync(log))],
  ])('as their file was %s, are reported once', async (_, lose) => {
    const log = logWith('a\n');
    const checkpoint = await followUntil(['a'], log, { from: 'start' });
    append(log, 'lost\n');
    lose(log);
    write(log, 'c\n');
    const tail = await follow(log, { checkpoint });
    await tail.gives(['c']);
    expect(tail.warnings).toEqual([expect.stringContaining(`lines of ${log} may be lost`)]);
    await followUntil([], log, { checkpoint: await tail.stop() });
  });

  test('as a gzip file is damaged, are reported, and those before the damage count', async () => {
    const log = logWith('');
    const checkpoint = await followUntil([], log);
    fs.rmSync(log);
    write(`${log}.1.gz`, gzipSync('a\n').subarray(0, -4));
    write(log, '');
    const tail = await follow(log, { checkpoint });
    await tail.gives(['a']);
    expect(tail.warnings).toEqual([`cannot follow ${log}.1.gz: unexpected end of file`]);
  });

  test('past the limit on rotated files, are the oldest', async () => {
    const log = logWith('');
    const checkpoint = await followUntil([], log);
    const now = Date.now() / 1000;
    rename(log, `${log}.0`);
    for (let n = 1; n <= MAX_NEW_ROTATIONS + 1; n++) write(`${log}.${n}`, `${n}\n`);
    fs.utimesSync(`${log}.1`, now, now - 1);
    const tail = await follow(log, { checkpoint });
    await expect.poll(() => tail.lines().length).toBe(MAX_NEW_ROTATIONS);
    expect(openFiles(log)).toBeLessThanOrEqual(100);
    expect(tail.lines()).not.toContain('1');
    expect(tail.warnings).toEqual([expect.stringContaining('than the limit of 1000 for one log')]);
  });
});

test.each(['app.log', '*.log'])(
  'while %s is idle scans stop, and any change brings them back',
  async (name) => {
    const log = logWith();
    const tail = await follow(join(dirname(log), name), { timing: { calmLooks: Infinity, removedMs: 0 } });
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

test('a quiet log is read once for each line, and its growth causes no scan', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const log = logWith('old\n');
  const tail = await follow(log, { timing: { scanMs: 12_345, calmLooks: Infinity, quietMs: 0 } });
  let scans;
  const scansSinceLastLook = () => (vi.advanceTimersByTime(12_345), -scans + (scans = tail.scans()));
  const untilCalm = () => expect.poll(scansSinceLastLook, { interval: 100 }).toBe(0);
  append(log, 'first\n');
  await expect.poll(tail.lines).toHaveLength(1);
  await untilCalm();

  const [before, reads] = [tail.scans(), vi.spyOn(LogFile.prototype, 'read')];
  onTestFinished(() => reads.mockRestore());
  for (const count of [2, 3, 4]) {
    append(log, 'line\n');
    await expect.poll(tail.lines).toHaveLength(count);
    vi.advanceTimersByTime(12_345);
  }
  await untilCalm();
  expect([tail.scans() - before, reads.mock.calls.length]).toEqual([0, 3]);
});

test('absence is told once each time, but not while a rotated file is still read', async () => {
  const log = logWith();
  const tail = await follow(log, { timing: { removedMs: 0 } });
  await tail.settle();
  expect(tail.notes).toEqual([`no file matches ${log}; waiting for one`]);
  write(log, 'a\n');
  await tail.gives(['a']);
  fs.renameSync(log, `${log}.1`);
  await tail.settle();
  expect(tail.notes).toEqual([`no file matches ${log}; waiting for one`]);
  fs.rmSync(`${log}.1`);
  await expect.poll(() => tail.notes.length).toBe(2);
});

test('a FIFO is refused, once, without blocking', async () => {
  const log = logWith();
  execFileSync('mkfifo', [log]);
  const tail = await follow(log);
  await tail.settle();
  expect(tail.warnings).toEqual([`cannot follow ${log}: not a regular file`]);
});

test.each([
  ['nobody', false, [1, 2, 4, 4, 4]],
  ['someone', true, [1, 1, 1, 1, 1]],
])('the rests between reads of a busy file, when %s waits for its lines', async (_, isWatched, expected) => {
  const log = logWith('first\n');
  const rest = vi.spyOn(Rest.prototype, 'for');
  onTestFinished(() => rest.mockRestore());
  // A busy machine must not make the file seem quiet.
  await follow(log, {
    from: 'start',
    timing: { quietMs: Infinity },
    isWatched,
    onTurn: () => append(log, 'more\n'),
  });
  await expect.poll(() => rest.mock.calls.flat().slice(0, 5)).toEqual(expected);
});

describe.each([
  ['was empty', []],
  ['had a line', ['old']],
])('a kill just after the rotation of a log that %s was noticed', (_, before) => {
  const create = (log, name = `${log}.1`) => (rename(log, name), write(log, ''));
  const compress = (log) => (create(log), pack(`${log}.1`, `${log}.1.gz`));
  const ROTATIONS = {
    create,
    compress,
    copytruncate: copyAndTruncate,
    renamecopy(log) {
      create(log, `${log}.tmp`);
      fs.copyFileSync(`${log}.tmp`, `${log}.1`);
      fs.rmSync(`${log}.tmp`);
    },
  };

  test.each(Object.keys(ROTATIONS))('loses no line: %s', async (mode) => {
    const log = logWith(before.map((line) => `${line}\n`).join(''));
    let checkpoint;
    const receive = (bytes) => bytes.includes('new') && (checkpoint ??= tail.checkpoint());
    const tail = await follow(log, { from: 'start', receive });
    await tail.settle();
    append(log, 'new\n');
    ROTATIONS[mode](log);
    await expect.poll(() => checkpoint).toBeDefined();
    await tail.stop();
    await followUntil(['new'], log, { checkpoint });
  });
});
