import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alwaysOnHost } from '../agent/always-on/always-on-host.js';
import { FOR_PMPROXY, daemon, startPmlogger, startPmproxy, textAt } from '../support/consumers.js';
import { linesOf } from '../support/pipe-client.js';
import { run, tempFolder } from '../support/programs.js';
import { exampleCommand, examplePath, requestLine } from './samples.js';

const hostWith = (name, example, more) =>
  alwaysOnHost((follow) => ({ [name]: { ...exampleCommand(example), follow, ...more } }), FOR_PMPROXY);

test("pmlogger records metrics and a stream's lines, and pmval reads them back", async () => {
  const host = await hostWith('web', 'access-log.yaml', { allow: 'everyone' });
  const archive = join(tempFolder(), 'web');
  const logger = startPmlogger(host, 'log mandatory on default { pipe.metrics pipe.firehose }\n', archive);
  const replay = (...args) => run(['pmval', '-a', archive, ...args]);
  const recorded = async (...args) =>
    (await replay('-r', '-t', '0.1', '-f', '0', ...args)).stdout.match(/(?<= )\d+(?= *$)/gm)?.map(Number) ??
    [];
  await expect.poll(() => recorded('pipe.metrics.web.sent')).toContain(0);

  const lines = [requestLine({ size: 100 }), requestLine({ status: 404, size: 23 })];
  host.append(lines.join(''));
  await expect.poll(() => recorded('pipe.metrics.web.sent')).toContain(123);
  await expect.poll(() => recorded('-i', 'GET::404', 'pipe.metrics.web.requests')).toContain(1);
  await logger.stop();
  expect(linesOf(await replay('-i', 'web', 'pipe.firehose'))).toEqual(lines.map((line) => line.trimEnd()));
  expect(await run(['pmlogcheck', archive])).toMatchObject({ status: 0, stderr: '' });
});

test('the pmlogconf group has pmlogger record the extracted metrics and the commands', async () => {
  const host = await hostWith('web', 'access-log.yaml');
  const folder = tempFolder();
  const [groups, config, archive] = ['groups', 'config', 'archive'].map((name) => join(folder, name));
  mkdirSync(join(groups, 'pipe'), { recursive: true });
  cpSync(examplePath('pcp/pipe.pmlogconf'), join(groups, 'pipe/summary'));
  expect(await run(['pmlogconf', '-c', '-h', host.host, '-d', groups, config])).toMatchObject({ status: 0 });

  startPmlogger(host, readFileSync(config), archive);
  const names = async () => (await run(['pminfo', '-a', archive, 'pipe'])).stdout.split('\n');
  await expect
    .poll(names)
    .toEqual(expect.arrayContaining(['pipe.metrics.web.latency.bucket', 'pipe.command.lines']));
});

test('the pmie rule fires on the first burst of a declared series', async () => {
  const host = await hostWith('sshd', 'sshd.yaml');
  const rules = readFileSync(examplePath('pcp/sshd.pmie'), 'utf8').replace(
    'delta = 1 min',
    'delta = 0.2 sec',
  );
  const pmie = daemon(['sh', '-c', 'exec pmie -v -h "$0" <<END\n$1\nEND', host.host, rules]);
  await expect.poll(pmie.output).toContain('ssh_failures: false');
  expect(pmie.output()).not.toContain('Many failed');

  host.append(
    'Mar  1 12:00:00 web1 sshd[8]: Failed password for root from 192.0.2.9 port 1 ssh2\n'.repeat(50),
  );
  await expect.poll(pmie.output).toMatch(/Many failed ssh logins: password$/m);
});

test("pmproxy's /metrics shows labels, and buckets that differ only in le", async () => {
  const host = await hostWith('web', 'access-log.yaml');
  host.append(requestLine({ status: 503, seconds: '0.100' }) + requestLine({ seconds: '2.000' }));
  await expect.poll(host.values).toMatchObject({ 'web.latency.count': 2 });
  const { url } = await startPmproxy(host);
  const page = await textAt(`${url}/metrics`);
  const samples = (name) =>
    [...page.matchAll(new RegExp(`^pipe_metrics_web_${name}\\{(.*)\\} (\\S+)$`, 'gm'))].map(
      ([, labels, value]) => ({
        ...Object.fromEntries(
          [...labels.matchAll(/(\w+)="([^"]+)"/g)].map(([, label, text]) => [label, text]),
        ),
        value: Number(value),
      }),
    );

  expect(page).toContain('# TYPE pipe_metrics_web_requests counter');
  expect(samples('requests')).toContainEqual(
    expect.objectContaining({ method: 'GET', status: '503', value: 1 }),
  );
  const [count] = samples('latency_count');
  const bounds = ['0.005', '0.025', '0.1', '0.25', '1', '2.5', '10', '+Inf'];
  const values = [0, 0, 1, 1, 1, 2, 2, 2];
  expect(samples('latency_bucket')).toEqual(bounds.map((le, at) => ({ ...count, le, value: values[at] })));
});

test('metrics with the same labels share instances, so pmie and derived metrics pair the right values', async () => {
  const gauge = (value) => ({ type: 'gauge', value, by: ['k'] });
  const host = await alwaysOnHost((follow) => ({
    pair: { follow, format: 'logfmt', metrics: { x: gauge('x'), y: gauge('y') } },
  }));
  host.append('k=a x=1\nk=b x=2 y=20\nk=a y=10\n');
  const ratio = 'pipe.metrics.pair.y / pipe.metrics.pair.x';
  const derived = join(tempFolder(), 'derived');
  writeFileSync(derived, `ratio = ${ratio}\n`);
  const check = async () => {
    const values = async () =>
      (await run(['pminfo', '-h', host.host, '-c', derived, '-f', 'ratio'])).stdout.match(
        /"\w"\] value \d+/g,
      );
    await expect.poll(values).toEqual(['"a"] value 10', '"b"] value 10']);
    const pmie = await run(['pmie', '-v', '-h', host.host, '-t', '0.1', '-T', '0.15'], {
      input: `ratio = ${ratio};`,
    });
    expect(pmie.stdout).toContain('ratio: 10 10');
  };
  await check();
  await host.restart();
  await check();
});
