import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as mmv from '../../src/mmv/index.js';
import { run, tempFolder } from '../support/programs.js';
import { fixture, useMmvHost } from './host.js';

const host = useMmvHost();
const perl = (code) => spawnSync('perl', ['-MPCP::MMV', '-e', code], { encoding: 'utf8' });
const metric = (type, indom = 0, name = 'value') => [name, 1, type, indom, 0, mmv.MMV_SEM_COUNTER];
const init = (metrics, indoms = [], flags = 0, name = 'app') =>
  mmv.mmv_stats_init(name, 7, flags, metrics, indoms);

function catchWarnings() {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  return warn;
}

describe.skipIf(perl('1').status !== 0)("beside Perl's module", () => {
  test('one script gives the same pminfo -dfT', async () => {
    const outputOf = async (program, script) => {
      expect(await run([program, fixture(script)])).toMatchObject({ status: 0, stderr: '' });
      const { stdout, stderr } = await host.tool('pminfo', '-dfmtT', 'mmv.script');
      rmSync(join(host.folder, 'script'));
      return stdout + stderr;
    };
    const theirs = await outputOf('perl', 'script.pl');
    expect(theirs).toContain('inst [3 or "web"] value 9007199254740993');
    expect(await outputOf(process.execPath, 'script.js')).toBe(theirs);
  });

  test('every name is exported, and constants and units are equal', () => {
    const names = perl('print "@PCP::MMV::EXPORT"').stdout.split(' ');
    expect(Object.keys(mmv)).toEqual(expect.arrayContaining(names));
    const constants = names.filter((name) => name.startsWith('MMV_'));
    const values = perl(`print join ' ', ${constants}, mmv_units(-1, 1, 0, 2, 3, -2)`).stdout.split(' ');
    expect([...constants.map((name) => mmv[name]), mmv.mmv_units(-1, 1, 0, 2, 3, -2)]).toEqual(
      values.map(Number),
    );
  });

  test('a file that Perl wrote is a neighbour like any other', () => {
    perl(`mmv_stats_init('theirs', 7, 0, [['hits', 1, MMV_TYPE_U32, 0, 0, 1]], [])`);
    const metrics = { hits: mmv.counter({ item: 1 }) };
    expect(() => mmv.openMmv('app', { cluster: 7, metrics })).toThrow(
      'is already "hits" in the file "theirs"',
    );
  });
});

test.each([mmv.MMV_TYPE_ELAPSED, 9])('an interval of type %i grows until it ends', async (type) => {
  const handle = init([metric(type)]);
  const read = async () => Number(await host.values('mmv.app.value'));
  mmv.mmv_stats_interval_end(handle, mmv.mmv_lookup_value_desc(handle, 'value'));
  expect(await read()).toBe(0);
  const atom = mmv.mmv_stats_interval_start(handle, undefined, 'value', '');
  const [first, second] = [await read(), await read()];
  mmv.mmv_stats_interval_end(handle, atom);
  const total = await read();
  expect([0 < first, first < second, second < total, total < 120e6]).toEqual([true, true, true, true]);
  expect(await read()).toBe(total);
});

test('an unknown instance counts under the fallback', async () => {
  const handle = init([metric(mmv.MMV_TYPE_U64, 1)], [[1, [0, 'known', 1, 'other']]]);
  mmv.mmv_stats_inc_fallback(handle, 'value', 'known', 'other');
  mmv.mmv_stats_add_fallback(handle, 'value', 'unknown', 'other', 2n ** 60n);
  expect(await host.values('mmv.app.value')).toEqual({ known: '1', other: String(2n ** 60n) });
});

test('files may share a metric, each with instances of its own', async () => {
  const warn = catchWarnings();
  const worker = (name, id) =>
    init([metric(mmv.MMV_TYPE_U32, 1)], [[1, [id, name]]], mmv.MMV_FLAG_NOPREFIX, name);
  mmv.mmv_stats_add(worker('one', 1), 'value', 'one', 10);
  mmv.mmv_stats_add(worker('two', 2), 'value', 'two', 20);
  expect(worker('three', 2)).toBeUndefined();
  expect(init([metric(mmv.MMV_TYPE_STRING, 1)], [[1, [4, 'four']]], mmv.MMV_FLAG_NOPREFIX)).toBeUndefined();
  expect(warn.mock.calls.flat()).toEqual([
    expect.stringContaining('instance 2'),
    expect.stringContaining('item 1'),
  ]);
  expect(await host.values('mmv.value')).toEqual({ one: '10', two: '20' });
});

test.each([
  ['unknown type 7', [metric(7)], []],
  ['unknown type undefined', [metric(undefined)], []],
  ['"mmv.app.a-b" is not a metric name', [metric(0, 0, 'a-b')], []],
  ['item 1 is used by', [metric(0), metric(0, 0, 'other')], []],
  ['instance domain 2, which is not declared', [metric(0, 2)], []],
  ['from 1 to 2047, not 2048', [metric(0, 2048)], [[2048, [0, 'a']]]],
  ['has the id 0 twice', [metric(0, 1)], [[1, [0, 'a', 0, 'b']]]],
  ['has the instance "a" twice', [metric(0, 1)], [[1, [0, 'a', 1, 'a']]]],
  ['needs a flat list', [metric(0, 1)], [[1, [[0, 'a']]]]],
])('init warns "%s" and gives no handle, with which nothing happens', (reason, metrics, indoms) => {
  const warn = catchWarnings();
  const handle = init(metrics, indoms);
  mmv.mmv_stats_inc(handle, 'value', '');
  mmv.mmv_inc_value(handle, mmv.mmv_lookup_value_desc(handle, 'value', ''), 1);
  mmv.mmv_stats_stop(handle, 'app');
  expect(handle).toBeUndefined();
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(reason));
  expect(readdirSync(host.folder)).toEqual([]);
});

test('an undefined atom throws', () => {
  expect(() => mmv.mmv_inc_value(init([metric(0)]), undefined, 1)).toThrow('did not find that metric');
});

test.each([
  [0, ['mmv.app.value']],
  [mmv.MMV_FLAG_PROCESS, []],
])('stop with flags %i leaves %j', async (flags, left) => {
  const handle = init([metric(mmv.MMV_TYPE_U64)], [], flags);
  mmv.mmv_stats_stop(handle, 'app');
  mmv.mmv_stats_inc(handle, 'value', '');
  expect(await host.names()).toEqual(left);
});

test('the name may be a path, and extra units fill the low byte', () => {
  const path = join(tempFolder(), 'app');
  const units = mmv.mmv_extraunits(0, 0, 1, 0, 0, 0, mmv.MMV_UNIT_POWER, mmv.MMV_POWER_mW);
  init([['power', 1, mmv.MMV_TYPE_U32, 0, units, mmv.MMV_SEM_INSTANT]], [], 0, path);
  expect(new Uint32Array(new Uint8Array(readFileSync(path)).buffer)).toContain(0x00100023);
});
