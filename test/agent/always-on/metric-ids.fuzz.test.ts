import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { MetricIds } from '../../../src/agent/always-on/metric-ids.js';
import { packIndom, packPmid } from '../../../src/model/ids.js';
import { StateFile } from '../../../src/os/state-file.js';
import { damaged } from '../../support/damaged-json.js';
import { tempFolder } from '../../support/programs.js';

// The second, slow save would outlive its test's folder.
vi.spyOn(StateFile.prototype, 'save').mockResolvedValue();

const FIXTURE = readFileSync(join(import.meta.dirname, 'fixtures/metrics-v1.json'), 'utf8');
const counter = { semantics: 'counter' };
const requests = {
  ...counter,
  name: 'pipe.metrics.web.requests',
  type: 'u64',
  units: 'count',
  instanceDomain: 'web [["method"],null]',
};
const sent = { ...counter, name: 'pipe.metrics.web.sent', type: 'double', units: 'byte' };

function fileWith(folder, text) {
  const path = join(mkdtempSync(join(folder, 'state-')), 'metrics.json');
  if (text !== undefined) writeFileSync(path, text, { mode: 0o600 });
  return path;
}
const idsOf = (path, metrics, warn = expect.fail) =>
  new MetricIds(path, warn).assign(metrics).map(([, ids]) => ids);

test('version 1 keeps loading, and a changed descriptor gets ids that were never used', () => {
  expect(idsOf(fileWith(tempFolder(), FIXTURE), [sent, requests, { ...sent, units: 'Kbyte' }])).toMatchObject(
    [
      { cluster: 16, item: 1023, serial: 7 },
      { cluster: 16, item: 0, serial: 1 },
      { cluster: 17, item: 0, serial: 7 },
    ],
  );
});

test('over any loads and restarts, ids and descriptors stay one to one', () => {
  const folder = tempFolder();
  const metric = fc.record({
    name: fc.constantFrom('a', 'b', 'c'),
    type: fc.constantFrom('u64', 'double'),
    semantics: fc.constantFrom('counter', 'instant'),
    units: fc.constantFrom('none', 'byte'),
    instanceDomain: fc.constantFrom(undefined, 'x', 'y'),
  });
  fc.assert(
    fc.property(fc.array(fc.array(metric), { maxLength: 4 }), (loads) => {
      const path = fileWith(folder);
      const pairs = loads.flatMap((load) =>
        idsOf(path, load).map((ids, at) => [JSON.stringify(load[at]), ids]),
      );
      const distinct = (of) => new Set(pairs.map(of)).size;
      const metrics = distinct(([key]) => key);
      expect(distinct(([key, ids]) => key + JSON.stringify(ids))).toBe(metrics);
      expect(distinct(([, ids]) => packPmid(128, ids))).toBe(metrics);
      const domains = distinct(([key]) => JSON.parse(key).instanceDomain);
      expect(distinct(([, { serial }]) => serial)).toBe(domains);
      expect(distinct(([key, { serial }]) => `${JSON.parse(key).instanceDomain} ${serial}`)).toBe(domains);
    }),
  );
});

test('whatever the file holds, each metric gets valid ids of its own', () => {
  const folder = tempFolder();
  fc.assert(
    fc.property(damaged(JSON.parse(FIXTURE)), (text) => {
      const all = idsOf(fileWith(folder, text), [requests, sent, { ...sent, name: 'other' }], () => {});
      expect(new Set(all.map((ids) => packPmid(128, ids))).size).toBe(3);
      expect(new Set(all.map(({ serial }) => packIndom(128, serial))).size).toBe(2);
      expect(all.filter(({ cluster, serial }) => cluster < 16 || serial < 1)).toEqual([]);
    }),
  );
});
