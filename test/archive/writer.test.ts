import { readFileSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { EVENT_FLAGS, PM_ERR, createArchive } from '../../src/archive/index.js';
import { ByteWriter } from '../../src/wire/byte-writer.js';
import { writeEventRecord } from '../../src/wire/encode-values.js';
import { tempFolder } from '../support/programs.js';
import { T0, at, expectValid, newArchive, pmvalColumn, readBack, refusal, tool } from './read-back.js';

test('a record has the bytes that libpcp_import writes', () => {
  const { base, archive } = newArchive();
  archive.write(at(0), [[archive.metric({ name: 'a', type: 'u64', pmid: 0x3d400001 }), 42n]]);
  archive.close();
  expect(readFileSync(`${base}.0`).subarray(808).toString('hex').match(/.{8}/g).join(' ')).toBe(
    '00000038 6553f100 00000000 00000000 00000001 3d400001 00000001 00000001 ffffffff 0000000c ' +
      '0300000c 00000000 0000002a 00000038',
  );
});

test('version 3 takes dates past 2038 and 2106; version 2 refuses them', async () => {
  const [old, current] = [newArchive({ version: 2 }), newArchive({ version: 3 })];
  old.archive.write({ sec: 2 ** 31 - 1, nsec: 0 }, [[old.hits, 1]]);
  expect(() => old.archive.write({ sec: 2 ** 31, nsec: 0 }, [[old.hits, 1]])).toThrow(
    refusal(PM_ERR.TOOBIG, '2038-01-19T03:14:08Z needs version 3'),
  );
  for (const year of [2040, 2110]) current.archive.write(new Date(Date.UTC(year, 0)), [[current.hits, 1]]);
  for (const { archive } of [old, current]) archive.close();
  expect(await readBack(old.base)).toHaveLength(1);
  await expectValid(current.base);
  expect((await tool('pmdumplog', '-l', current.base)).match(/Jan +1 \S+ \d+/g)).toEqual([
    'Jan  1 00:00:00.000000000 2040',
    'Jan  1 00:00:00.000000000 2110',
  ]);
});

describe.each([2, 3])('version %i', (version) => {
  test('PCP reads descriptors, help and labels', async () => {
    const { base, archive } = newArchive({ version, labels: { site: 'Zürich', rack: 7 } });
    const disks = archive.instanceDomain('disks', { help: 'Whole disks', labels: { kind: 'block' } });
    disks.add({ name: 'sda', id: 3, labels: { ssd: true } });
    const description = { help: 'Read rate', longHelp: 'Two\nlines', labels: { op: 'read' } };
    const read = archive.metric({
      name: 'read',
      type: 'double',
      units: 'Kbyte/sec',
      instances: disks,
      ...description,
    });
    archive.write(at(0), [[read, new Map([[3, 1.5]])]]);
    archive.close();
    await expectValid(base);
    const info = await tool('pminfo', '-a', base, '-dfltT', 'read');
    expect(info).toContain('read [Read rate]');
    expect(info).toContain('Semantics: instant  Units: Kbyte / sec');
    expect(info).toContain('Two\nlines');
    expect(info).toContain('inst [3 or "sda"] value 1.5');
    expect(info).toContain('{"kind":"block","op":"read","rack":7,"site":"Zürich","ssd":true}');
    expect(await tool('pmdumplog', '-h', base)).toContain('Whole disks');
  });

  test("a live pmcd's ids, packed units, aliases and errors can be copied", async () => {
    const { base, archive } = newArchive({ version });
    const instances = archive.instanceDomain((60 << 22) | 2);
    const load = { type: 'float', pmid: (60 << 22) | (2 << 10), units: 0x10010000, instances };
    const metric = archive.metric({ name: 'load', ...load });
    expect(archive.metric({ name: 'alias', ...load })).toBe(metric);
    archive.write(at(0), [[metric, null]]);
    archive.write(at(1), [[metric, { error: PM_ERR.AGAIN }]]);
    instances.replace([{ id: 1, name: '1 minute' }]);
    archive.metric({ name: 'later', ...load });
    archive.write(at(2), [[metric, [[1, 0.5]]]]);
    archive.close();
    expect((await readBack(base)).flatMap(({ values }) => Object.values(values))).toEqual([
      expect.stringContaining('No values'),
      expect.stringContaining('Try again'),
      '0.5',
    ]);
    for (const name of ['load', 'alias', 'later']) {
      expect(await tool('pminfo', '-a', base, '-md', name)).toMatch(
        /PMID: 60\.2\.0.*InDom: 60\.2 .*Units: Kbyte/s,
      );
    }
  });

  test('instances keep their names when they change at one stamp, or an id is used again', async () => {
    const { base, archive } = newArchive({ version });
    const instances = archive.instanceDomain('jobs');
    const size = archive.metric({ name: 'size', type: 'u32', instances });
    const steps = [
      [0, 1, 'first'],
      [0, 2, 'second'],
      [1, 1, 'third'],
    ];
    for (const [second, id, name] of steps) {
      instances.replace([{ id, name }]);
      archive.write(at(second), [[size, [[name, id]]]]);
    }
    archive.close();
    expect((await readBack(base)).map(({ values }) => values)).toEqual(
      steps.map(([, id, name]) => ({ [`size[${name}]`]: `${id}` })),
    );
  });

  test('an unchanged instance domain is not written again', () => {
    const { base, archive, hits } = newArchive({ version });
    const sizes = [0, 1].map((second) => {
      archive
        .instanceDomain('jobs')
        .replace(['a', { name: 'b', labels: { x: 1 } }, { name: 'c', labels: {} }]);
      archive.write(at(second), [[hits, 1]]);
      archive.flush();
      return statSync(`${base}.meta`).size;
    });
    archive.close();
    expect(sizes[1]).toBe(sizes[0]);
  });

  test.each(['event', 'highres_event'])(
    'pmval replays type %s, as records or encoded bytes',
    async (type) => {
      const { base, archive } = newArchive({ version });
      const line = archive.metric({ name: 'log.line', type: 'string' });
      const events = archive.metric({ name: 'log.events', type });
      const record = (value) => ({
        stamp: at(0),
        flags: EVENT_FLAGS.point,
        parameters: [{ ...line, value }],
      });
      const encoded = new ByteWriter().word(1);
      writeEventRecord(encoded, record('encoded'), type === 'highres_event');
      archive.write(at(0), [[events, [record('héllo'), { stamp: at(0), missed: 7 }]]]);
      archive.write(at(1), [[events, encoded.written()]]);
      archive.close();
      await expectValid(base);
      expect(await tool('pmval', '-a', base, 'log.events')).toMatch(/"héllo".*7 missed.*"encoded"/s);
    },
  );

  test('volumes stay within their size, and the index finds any time', async () => {
    const { base, archive, hits } = newArchive({ version, volumeBytes: 300_000 });
    for (let second = 0; second < 15_000; second++) archive.write(at(second), [[hits, second]]);
    archive.close();
    await expectValid(base);
    const volumes = readdirSync(dirname(base)).filter((name) => /\d$/.test(name));
    expect(volumes).toEqual(['web.0', 'web.1', 'web.2']);
    for (const name of volumes) expect(statSync(join(dirname(base), name)).size).toBeLessThanOrEqual(300_000);
    expect((await tool('pmdumplog', '-t', base)).match(/^\d\d:/gm).length).toBeGreaterThan(6);
    for (const second of [0, 5400, 11_111, 14_999]) {
      expect(await pmvalColumn('-a', base, '-r', '-S', `${second}`, '-s', '1', 'web.hits')).toEqual([second]);
    }
  });
});

test('archives that declare things in another order read as one folder', async () => {
  const folder = tempFolder();
  const names = ['a', 'b'];
  for (const version of [2, 3]) {
    const archive = createArchive(join(folder, `v${version}`), { version });
    const instances = archive.instanceDomain('jobs');
    instances.replace(names.reverse());
    const metrics = names.map((name) => archive.metric({ name, type: 'u32', instances }));
    const sample = metrics.map((metric) => [
      metric,
      Object.entries({ a: metric.name === 'a' ? version : 0, b: 0 }),
    ]);
    archive.write(at(version), sample);
    archive.close();
  }
  const values = await pmvalColumn('-U', folder, '-i', 'a', 'a');
  expect(values.filter((value) => value !== null)).toEqual([2, 3]);
});

test('names whose derived ids clash still get their own', () => {
  const { archive } = newArchive();
  const pmids = Array.from({ length: 10_000 }, (_, n) => archive.metric({ name: `m${n}`, type: 'u32' }).pmid);
  expect(new Set(pmids).size).toBe(10_000);
});

test('derived ids never change between releases', () => {
  const { archive, hits } = newArchive();
  expect(hits.pmid).toBe((245 << 22) | (739 << 10) | 170);
  expect(archive.instanceDomain('disks').add('b')).toBe(1042540566);
});

test.each([
  ['Asia/Tokyo', '07:13:20'],
  ['europe/paris', '23:13:20'],
  ['+05:30', '03:43:20'],
  ['-0800', '14:13:20'],
  ['<+0530>-5:30', '03:43:20'],
])('-z shows times in the timezone %s', async (timezone, clock) => {
  const { base, archive, hits } = newArchive({ timezone });
  archive.write(new Date(T0 * 1000), [[hits, 1]]);
  archive.close();
  expect(await tool('pmdumplog', '-z', base)).toContain(clock);
});
