import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseYaml } from '../../src/config/yaml/parse.js';
import { Parser } from '../../src/extract/parser.js';
import { compileLogTime } from '../../src/extract/fields/log-time.js';
import { tryOn } from '../../src/init/trial.js';
import { feed } from '../extract/support.js';
import { SHARED_DATA, hasProgram, hasSharedData, run } from '../support/programs.js';
import { fixture, init, readExample, valuesOf } from './support.js';

const EXPECTED = JSON.parse(fixture('expected.json').toString());
const POD_LOG = '/var/log/pods/shop_web-0_1f0e/web/0.log';
const LOGS = [
  ['nginx.log', 'nginx.yaml'],
  ['apache.log', 'apache.yaml'],
  ['haproxy.log', 'haproxy.yaml'],
  ['postgresql.log', 'postgresql.yaml'],
  ['mariadb-slow.log', 'mariadb.yaml'],
  ['postfix.log', 'postfix.yaml'],
  ['sshd.log', 'sshd.yaml'],
  ['sshd-traditional.log', 'sshd.yaml'],
  ['java.log', 'java.yaml'],
  ['python.log', 'python.yaml'],
];
const CONTAINERS = [
  ['docker.log', 'docker.yaml'],
  ['cri.log', 'cri.yaml'],
];
const COMMANDS = [
  ['check_disk.txt', 'nagios.yaml'],
  ['check_http.txt', 'nagios.yaml'],
  ['check_load.txt', 'nagios.yaml'],
  ['ps.txt', 'ps.yaml'],
  ['lsblk.json', 'lsblk.yaml'],
];

const withoutZeros = (values) =>
  JSON.parse(JSON.stringify(values), (_, value) =>
    value === 0 || JSON.stringify(value) === '{}' ? undefined : value,
  );

test.each([...LOGS, ...CONTAINERS, ...COMMANDS, ['sshd.journal', 'sshd-journal.yaml']])(
  '%s gives the expected values under %s',
  (sample, example) => {
    const trial = tryOn(readExample(example), fixture(sample), POD_LOG);
    expect(valuesOf(trial)).toEqual(withoutZeros(EXPECTED[sample]));
    expect([trial.totals.counts.skipped, trial.findings.errors]).toEqual([0, []]);
  },
);

test.each([...LOGS, ...COMMANDS])(
  'init knows %s for %s, with CRLF and a byte order mark too',
  (sample, example) => {
    const text = fixture(sample).toString();
    for (const variant of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
      const { title, values } = init(variant, /\.log$/.test(sample) ? 'file' : 'run');
      expect([title, values]).toEqual([expect.stringContaining(example), withoutZeros(EXPECTED[sample])]);
    }
  },
);

test.each([...LOGS, ...CONTAINERS])('import can read the time of each record of %s', (sample, example) => {
  const { extraction } = parseYaml({ path: example, text: readExample(example) }).commands[0];
  const readTime = compileLogTime(extraction.time.format, { timezone: 'UTC', year: 2026 });
  const days = new Set();
  const receive = ({ time, reason }) =>
    reason || days.add(new Date(readTime(time)).toISOString().slice(0, 13));
  feed(new Parser(extraction).openForReading(receive, { file: POD_LOG }), fixture(sample));
  expect([...days]).toEqual(['2026-12-26T09']);
});

test.for([
  ['ps', 'ps.yaml'],
  ['lsblk', 'lsblk.yaml'],
])("this host's %s prints what its example reads", async ([program, example], { skip }) => {
  skip(!hasProgram(program));
  const { bytes } = await run(Object.values(parse(readExample(example)).commands)[0].run);
  skip(!/\d/.test(bytes.toString()), 'there are no devices');
  expect(init(bytes, 'run')).toMatchObject({ title: expect.stringContaining(example), unfed: 0 });
});

test('the path tells Apache from nginx, whose formats are the same', () => {
  const combined = fixture('nginx.log')
    .toString()
    .replace(/ [\d.]+$/gm, '');
  expect(init(combined).title).toContain('nginx.yaml');
  expect(init(combined, 'file', '/var/log/httpd/access_log').title).toContain('apache.yaml');
});

test("the journal's example ignores what other users log under sshd's name", () => {
  const forged = fixture('sshd.journal').toString().replaceAll('"_UID":"0"', '"_UID":"1000"');
  expect(valuesOf(tryOn(readExample('sshd-journal.yaml'), Buffer.from(forged)))).toEqual({});
});

test('a client cannot choose a label of the web examples', () => {
  const line = '192.0.2.1 - - [26/Dec/2026:09:13:31 +0000] "SECRET / HTTP/1.1" 400 5 "-" "-"\n';
  for (const example of ['nginx.yaml', 'apache.yaml']) {
    expect(valuesOf(tryOn(readExample(example), Buffer.from(line)))).toEqual({
      requests: { 400: 1 },
      sent: 5,
    });
  }
});

test.skipIf(!hasSharedData)("public logs give their publishers' totals", () => {
  const valuesIn = (name) => init(readFileSync(join(SHARED_DATA, 'logs', name))).values;
  expect(valuesIn('elastic-apache-1500.log')).toMatchObject({
    requests: { 200: 1367, 206: 17, 301: 60, 304: 27, 404: 29 },
    sent: 399092298,
  });
  expect(valuesIn('mtail-mysql-slowqueries.log')).toMatchObject({ 'slow.count': 8, 'slow.sum': 235 });
  expect(valuesIn('elastic-nginxplus-60.jsonl')).toMatchObject({ records: 60, requests_total: 18857181 });
});
