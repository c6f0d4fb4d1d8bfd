import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Registry } from 'prom-client';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as mmv from '../../src/mmv/index.js';
import { isRoot, tempFolder } from '../support/programs.js';
import { catchWarnings, closing } from './host.js';

const { counter, gauge, histogram, instanceDomain, joinMmv, openMmv, publishRegistry, text, timer } = mmv;
const base = { cluster: 7, shared: true, metrics: { hits: counter({ item: 1, by: ['route'] }) } };
const open = (options) => closing(openMmv('app', { ...base, folder: tempFolder(), ...options }));

test.each([
  [/^openMmv\("app"\) .*"share"; did you mean "shared"/, () => open({ share: true })],
  [/^counter\({ item: 1 }\) .*"unit"; did you mean "units"/, () => counter({ item: 1, unit: 'byte' })],
  [/^counter.*"labelNames"; .*\bby\b/, () => counter({ item: 1, labelNames: ['a'] })],
  [/^counter.*"max"/, () => counter({ item: 1, max: 5 })],
  [/^gauge.*"semantic"; did you mean "semantics"/, () => gauge({ item: 1, semantic: 'discrete' })],
  [/^text.*"units"/, () => text({ item: 1, units: 'byte' })],
  [/^timer.*"alive"; did you mean "live"/, () => timer({ item: 1, alive: true })],
  [
    /^histogram.*"leLabel"; did you mean "leLabels"/,
    () => histogram({ item: 1, buckets: [], leLabel: false }),
  ],
  [
    /^instanceDomain\({ serial: 1 }\) .*"fallBack"; did you mean "fallback"/,
    () => {
      const instances = instanceDomain({ serial: 1, names: ['a'], fallBack: 'a' });
      open({ metrics: { hits: counter({ item: 1, instances }) } });
    },
  ],
  [
    /^joinMmv\("app"\) .*"sentinal"; did you mean "sentinel"/,
    () => {
      const folder = tempFolder();
      open({ folder });
      closing(joinMmv('app', { ...base, folder, sentinal: true }));
    },
  ],
  [
    /^publishRegistry .*"intervall"; did you mean "interval"/,
    async () =>
      closing(
        await publishRegistry(new Registry(), { name: 'a', cluster: 1, folder: tempFolder(), intervall: 1 }),
      ),
  ],
])('an unknown option is a warning: %s', async (message, call) => {
  const warnings = catchWarnings();
  await call();
  expect(warnings).toEqual([expect.stringMatching(message)]);
});

describe('optional', () => {
  function withEnvironment(variables) {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    onTestFinished(() => vi.unstubAllEnvs());
  }

  test.each([
    ['PCP', (folder) => ({ PCP_TMP_DIR: '', PCP_CONF: join(folder, 'pcp.conf') }), 'is PCP installed?'],
    ['the mmv folder', (folder) => ({ PCP_TMP_DIR: folder }), "install PCP's mmv agent"],
  ])('without %s, gives handles that work and publish nothing', async (_what, environment, refusal) => {
    const warnings = catchWarnings();
    const folder = tempFolder();
    withEnvironment(environment(folder));
    expect(() => openMmv('app', base)).toThrow(refusal);
    for (const attach of [openMmv, joinMmv]) {
      const { metrics, path } = closing(attach('app', { ...base, optional: true }));
      metrics.hits.labels({ route: '/' }).add(2);
      expect([path, metrics.hits.labels({ route: '/' }).get()]).toEqual(['', 2n]);
    }
    const options = { name: 'web', cluster: 8 };
    await expect(publishRegistry(new Registry(), options)).rejects.toThrow(refusal);
    expect(closing(await publishRegistry(new Registry(), { ...options, optional: true })).path).toBe('');
    expect([warnings, readdirSync(folder)]).toEqual([[], []]);
  });

  test('still refuses a bad declaration, with or without PCP', () => {
    const metrics = { a: counter({ item: 1 }), b: counter({ item: 1 }) };
    for (const folder of [tempFolder(), join(tempFolder(), 'absent')])
      expect(() => open({ metrics, folder, optional: true })).toThrow('item 1 is used by');
    withEnvironment({ PCP_TMP_DIR: '', PCP_CONF: join(tempFolder(), 'pcp.conf') });
    expect(() => open({ metrics, folder: undefined, optional: true })).toThrow('item 1 is used by');
  });

  test('warns of a folder that is there but closed to us', () => {
    const warnings = catchWarnings();
    const folder = join(tempFolder(), 'mmv');
    mkdirSync(folder, { mode: 0o555 });
    chmodSync(join(folder, '..'), 0o755);
    if (isRoot) process.seteuid('nobody');
    try {
      expect(closing(openMmv('app', { ...base, folder, optional: true })).path).toBe('');
    } finally {
      if (isRoot) process.seteuid(0);
    }
    expect(warnings).toEqual([expect.stringContaining('usermod -aG pcp')]);
  });

  test('publishes where it can', () => {
    const folder = tempFolder();
    expect(open({ folder, optional: true }).path).toBe(join(folder, 'app'));
  });
});
