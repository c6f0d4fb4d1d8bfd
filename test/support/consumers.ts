import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../scripts/private-pmcd.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { PMCD_AGENT } from '../client/pmcd-agent.js';
import { start, tempFolder } from './programs.js';

/** The host options that pmproxy needs: it reaches its local pmcd by TCP, and asks it for `pmcd.hostname`. */
export const FOR_PMPROXY = { ...PMCD_AGENT, tcp: true };

/** Starts a program that is stopped when the current test ends, if not before. */
export function daemon(argv, env = {}) {
  const started = start(argv, { env: { ...process.env, ...env } });
  const stop = () => {
    started.child.kill();
    return started.done;
  };
  onTestFinished(stop);
  return { ...started, stop };
}

/** The body of a successful response, else an empty string. */
export const textAt = (url) =>
  fetch(url).then(
    (response) => (response.ok ? response.text() : ''),
    () => '',
  );

/** Keeps a PCP daemon's control files out of the host's own folders. */
function ownFolders() {
  const folder = tempFolder();
  for (const name of ['pmlogger', 'pmproxy', 'mmv']) mkdirSync(join(folder, name));
  return { folder, env: { PCP_TMP_DIR: folder, PCP_RUN_DIR: folder } };
}

export function startPmlogger(host, config, archive) {
  const { folder, env } = ownFolders();
  writeFileSync(join(folder, 'config'), config);
  const flags = ['-h', host.host, '-c', join(folder, 'config'), '-l', join(folder, 'log'), '-t', '0.2'];
  return daemon([join(pcpSetting('PCP_BINADM_DIR'), 'pmlogger'), ...flags, archive], {
    ...env,
    PMLOGGER_LOCAL: '1',
  });
}

/** A pmproxy on loopback, with `host` as its local pmcd. It loads what `archives` holds into the server at `keyPort`. */
export async function startPmproxy(host, { archives = tempFolder(), keyPort } = {}) {
  expect(host.port, 'the port of a host started with FOR_PMPROXY').toBeGreaterThan(0);
  const { folder, env } = ownFolders();
  const enabled = `enabled = ${keyPort !== undefined}`;
  const settings = [
    ['[pmproxy]', 'http.enabled = true', 'secure.enabled = false', `redis.${enabled}`],
    // PCP 6.3 renamed the section.
    ['[redis]', '[keys]'].flatMap((section) => [
      section,
      enabled,
      keyPort ? `servers = 127.0.0.1:${keyPort}` : '',
    ]),
    ['[discover]', enabled, '[pmseries]', enabled, '[pmsearch]', 'enabled = false', ''],
  ];
  const config = join(folder, 'pmproxy.conf');
  writeFileSync(config, settings.flat().join('\n'));
  const port = await freePort();
  const places = [
    '-i',
    '127.0.0.1',
    '-p',
    String(port),
    '-s',
    join(folder, 'socket'),
    '-l',
    join(folder, 'log'),
  ];
  daemon([join(pcpSetting('PCP_BINADM_DIR'), 'pmproxy'), '-f', '-A', '-c', config, ...places], {
    ...env,
    PCP_ARCHIVE_DIR: archives,
    PMCD_SOCKET: host.socket,
    PMCD_PORT: String(host.port),
  });
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(() => textAt(`${url}/metrics?names=pipe.config.loads`)).toContain('pipe_config_loads');
  return { port, url, config };
}
