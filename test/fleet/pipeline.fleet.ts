import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../../scripts/private-pmcd.js';
import { alwaysOnHost } from '../agent/always-on/always-on-host.js';
import { exampleCommand, requestLine } from '../extract/samples.js';
import { FOR_PMPROXY, daemon, startPmlogger, startPmproxy } from '../support/consumers.js';
import { hasProgram, isRoot, run, tempFolder } from '../support/programs.js';
import { startPrometheus } from './prometheus.js';

const KEY_SERVER = ['valkey-server', 'redis-server'].find(hasProgram);

/** A pmcd that goes by this host name, and whose agent has counted these requests. */
async function webServer(name, requests) {
  // pmcd's -H does not reach the label that tells hosts apart, so it gets a namespace, which takes root.
  const wrapper = ['unshare', '--uts', 'sh', '-c', 'hostname "$0" && exec "$@"', name];
  const host = await alwaysOnHost((follow) => ({ web: { ...exampleCommand('access-log.yaml'), follow } }), {
    wrapper,
    ...FOR_PMPROXY,
  });
  expect(await host.pminfo('-l', 'pipe.metrics.web.sent')).toContain(`"hostname":"${name}"`);
  host.append(requests.map(requestLine).join(''));
  await expect.poll(host.values).toMatchObject({ 'web.latency.count': requests.length });
  return Object.assign(host, { name });
}

async function startKeyServer() {
  const port = await freePort();
  const server = daemon([
    KEY_SERVER,
    '--bind',
    '127.0.0.1',
    '--port',
    String(port),
    '--save',
    '',
    '--dir',
    tempFolder(),
  ]);
  await expect.poll(server.output).toMatch(/ready to accept/i);
  return port;
}

test.skipIf(!isRoot || !KEY_SERVER)("one pmseries query returns two hosts' values", async () => {
  const hosts = [
    await webServer('web1', [{ size: 100 }, { size: 11 }]),
    await webServer('web2', [{ size: 222 }]),
  ];
  const archives = tempFolder();
  for (const { name } of hosts) mkdirSync(join(archives, name));
  const keyPort = await startKeyServer();
  const { config } = await startPmproxy(hosts[0], { archives, keyPort });
  for (const host of hosts)
    startPmlogger(host, 'log mandatory on default { pipe.metrics }\n', join(archives, host.name, 'today'));

  const latest = async (query) => {
    const { stdout } = await run([
      'pmseries',
      '-c',
      config,
      '-h',
      '127.0.0.1',
      '-p',
      String(keyPort),
      `${query}[samples:1]`,
    ]);
    return [...stdout.matchAll(/^ +\[.*?\] (\S+)/gm)].map(([, value]) => Number(value)).sort();
  };
  await expect.poll(() => latest('pipe.metrics.web.sent')).toEqual([111, 222]);
  expect(await latest('pipe.metrics.web.sent{hostname=="web2"}')).toEqual([222]);
});

test.skipIf(!isRoot || !hasProgram('prometheus'))(
  'Prometheus finds quantiles for each host and for both',
  async () => {
    const taking = (seconds, times) => Array(times).fill({ seconds });
    const hosts = [
      await webServer('web1', [...taking('0.100', 2), ...taking('0.200', 6)]),
      await webServer('web2', taking('2.000', 4)),
    ];
    const query = await startPrometheus('pipe.metrics', [
      await startPmproxy(hosts[0]),
      await startPmproxy(hosts[1]),
    ]);

    // Prometheus interpolates: web1's median is the second of the six values from 0.1 to 0.25.
    await expect
      .poll(() => query('histogram_quantile(0.5, pipe_metrics_web_latency_bucket)'))
      .toEqual({ web1: expect.closeTo(0.15, 6), web2: expect.closeTo(1.75, 6) });
    expect(await query('histogram_quantile(0.5, sum by (le) (pipe_metrics_web_latency_bucket))')).toEqual({
      all: expect.closeTo(0.2, 6),
    });
    expect(await query('pipe_metrics_web_requests{method="GET",status="200"}')).toEqual({ web1: 8, web2: 4 });
  },
);
