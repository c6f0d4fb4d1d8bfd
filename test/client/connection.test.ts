import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { freePort, makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { parseHost } from '../../src/client/address.js';
import { ConnectionError } from '../../src/client/channel.js';
import { connectPmcd } from '../../src/client/connection.js';
import { PM_ERR } from '../../src/model/errors.js';
import { NO_INDOM, NO_INSTANCE } from '../../src/model/ids.js';
import { decodeValue } from '../../src/wire/decode-values.js';
import { run, tempFolder } from '../support/programs.js';
import { PMCD_AGENT } from './pmcd-agent.js';

const startOwnPmcd = (options = {}) =>
  startPmcd({ folder: makeHostFolder(), tcp: true, ...PMCD_AGENT, ...options });

async function connect(host) {
  const client = await connectPmcd(host);
  onTestFinished(() => client.close());
  return client;
}

/** A server on a socket of its own that says this much and then nothing. */
async function impostor(words) {
  const path = join(tempFolder(), 'socket');
  const server = createServer((socket) => socket.on('error', () => {}).write(words)).listen(path);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `unix:${path}`;
}

describe.each(['unix', 'tcp'])('over %s', (route) => {
  let pmcd, host;
  beforeAll(async () => {
    pmcd = await startOwnPmcd();
    host = route === 'unix' ? pmcd.host : `127.0.0.1:${pmcd.port}`;
  });
  afterAll(() => pmcd.stop());

  test('names, descriptors, help, instances and values come back, with calls overlapping', async () => {
    const client = await connect(host);
    const [pid, status] = await client.lookup(['pmcd.pid', 'pmcd.agent.status']);
    const [names, descriptor, help, { stamp, sets }] = await Promise.all([
      client.traverse('pmcd.agent'),
      client.descriptor(pid),
      client.help(status),
      client.fetch([pid]),
    ]);
    expect(names).toEqual(['pmcd.agent.status']);
    expect(descriptor).toMatchObject({ pmid: pid, type: 'u64', indom: NO_INDOM });
    expect((await run(['pminfo', '-h', host, '-t', 'pmcd.agent.status'])).stdout).toContain(`[${help}]`);
    expect(decodeValue('u64', sets[0].values[0].value)).toBe(BigInt(pmcd.pid));
    expect(Math.abs(stamp.sec - Date.now() / 1000)).toBeLessThan(60);
    expect(await client.instances((await client.descriptor(status)).indom)).toEqual([
      { id: 2, name: 'pmcd' },
    ]);
  });

  test('a profile chooses the instances of a fetch', async () => {
    const client = await connect(host);
    const [register] = await client.lookup(['pmcd.control.register']);
    const { indom } = await client.descriptor(register);
    const fetched = async () => (await client.fetch([register])).sets[0].values.map((each) => each.instance);
    client.setProfile(indom, [3, 5]);
    expect(await fetched()).toEqual([3, 5]);
    client.setProfile(indom);
    expect(await fetched()).toHaveLength(16);
  });

  test('a store is seen by pminfo, and refusals carry their code and spare the connection', async () => {
    const client = await connect(host);
    // From PCP 7, only root may store to pmcd.control, or even be told what is wrong with a store there.
    const [whoami, started] = await client.lookup(['pmcd.client.whoami', 'pmcd.client.start_date']);
    const store = (pmid, value) =>
      client.store([{ pmid, type: 'string', values: [{ instance: NO_INSTANCE, value }] }]);
    await expect(store(started, 'now')).rejects.toMatchObject({ code: PM_ERR.PMID });
    await expect(store(whoami, 'x'.repeat(65_536))).rejects.toMatchObject({ code: PM_ERR.TOOBIG });
    await expect(client.lookup(['nosuch'])).rejects.toMatchObject({ code: PM_ERR.NAME });
    await expect(client.lookup(['pmcd.pid', 'nosuch'])).rejects.toThrow('no metric is named nosuch');
    await store(whoami, 'a test');
    expect((await run(['pminfo', '-h', host, '-f', 'pmcd.client.whoami'])).stdout).toContain(
      'value "a test"',
    );
  });
});

test('a missing socket is reported, with no turn to the TCP port of a pmcd that is up', async () => {
  const pmcd = await startOwnPmcd();
  onTestFinished(() => pmcd.stop());
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('PMCD_PORT', String(pmcd.port)).stubEnv('PMCD_SOCKET', join(pmcd.folder, 'none'));
  await expect(connectPmcd()).rejects.toThrow(/cannot reach pmcd at unix:.*none .*is pmcd running\?/);
  vi.stubEnv('PMCD_SOCKET', pmcd.socket);
  await expect(connectPmcd(`127.0.0.1:${await freePort()}`)).rejects.toThrow(/refused.*is pmcd running\?/);
  expect(await (await connect()).traverse('pmcd.pid')).toEqual(['pmcd.pid']);
});

test("pmcd's own access rules and its going away are put into words", async () => {
  const pmcd = await startOwnPmcd({ agents: [...PMCD_AGENT.agents, '[access]', 'disallow ".*" : all;'] });
  onTestFinished(() => pmcd.stop());
  await expect(connectPmcd(`127.0.0.1:${pmcd.port}`)).rejects.toThrow(
    /refused the connection \((permission denied|connection reset)/,
  );
  const client = await connect(pmcd.host);
  await pmcd.halt();
  await expect(client.traverse('pmcd')).rejects.toBeInstanceOf(ConnectionError);
});

test('a pmcd that demands a login says so over TCP, and serves its socket', async () => {
  const pmcd = await startOwnPmcd({ wrapper: ['sh', '-c', 'exec "$0" -S "$@"'] });
  onTestFinished(() => pmcd.stop());
  await expect(connectPmcd(`127.0.0.1:${pmcd.port}`)).rejects.toThrow(/demands a SASL login.*not support/);
  expect(await (await connect(pmcd.host)).traverse('pmcd.pid')).toEqual(['pmcd.pid']);
});

test('something that is not pmcd is given up on', async () => {
  await expect(connectPmcd(await impostor('SSH-2.0-OpenSSH_9.2\r\n'))).rejects.toThrow("not speak PCP's");
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('PMCD_REQUEST_TIMEOUT', '0.05');
  await expect(connectPmcd(await impostor(''))).rejects.toThrow('did not answer within 0.05 s');
});

test.each([
  [undefined, { path: '/r/pmcd.socket' }],
  ['local:', { path: '/r/pmcd.socket' }],
  ['unix:/a b/s', { path: '/a b/s' }],
  ['unix:///a/s', { path: '/a/s' }],
  ['db1.example', { host: 'db1.example', port: 44321 }],
  ['pcp://db1:99', { host: 'db1', port: 99 }],
  ['[::1]:99', { host: '::1', port: 99 }],
])('the host %s is understood', (spec, address) => {
  expect(parseHost(spec, { PCP_RUN_DIR: '/r' })).toEqual(address);
});

test.each([
  ['pcps://db1', /TLS/],
  ['db1?username=me', /logins.*not supported/],
  ['db1@proxy', /pmproxy.*not supported/],
  ['db1:65536', /not a host/],
  ['', /not a host/],
])('the host "%s" is refused', (spec, words) => {
  expect(() => parseHost(spec, {})).toThrow(words);
});
