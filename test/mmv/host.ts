import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, onTestFinished, vi } from 'vitest';
import { makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { run, start } from '../support/programs.js';

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

const HOST_LABELS = ['agent', 'domainname', 'groupid', 'hostname', 'machineid', 'userid'];

/** A private pmcd with the stock mmv agent, which this process and its children publish to. Each test finds it empty. */
export function useMmvHost({ agents = [], namespace = [], tcp } = {}) {
  const host = {
    folder: '',
    pmcd: undefined,
    tool: (program, ...args) => run([program, '-h', host.pmcd.host, ...args]),
    pminfo: async (...args) => (await host.tool('pminfo', ...args)).stdout,
    names: async () => (await host.pminfo('mmv')).match(/^mmv\.(?!control\.).*/gm) ?? [],
    /** The value as pminfo prints it, or one for each instance name. */
    async values(metric) {
      const found = [
        ...(await host.pminfo('-f', metric)).matchAll(/^ +(?:inst \[\d+ or "(.*?)"\] )?value (.*)$/gm),
      ];
      return found[0]?.[1] === undefined
        ? found[0]?.[2]
        : Object.fromEntries(found.map((match) => match.slice(1)));
    },
    async ids(metric) {
      const found = (await host.pminfo('-f', metric)).matchAll(/inst \[(\d+) or "(.*?)"\] value/g);
      return Object.fromEntries([...found].map(([, id, name]) => [name, Number(id)]));
    },
    /** For each instance, the labels that the host did not add. */
    async labels(metric) {
      const found = (await host.pminfo('-l', metric)).matchAll(/ or "(.*?)"\] labels (.*)/g);
      const own = (key, value) => (HOST_LABELS.includes(key) ? undefined : value);
      return Object.fromEntries([...found].map(([, name, json]) => [name, JSON.parse(json, own)]));
    },
  };
  beforeAll(async () => {
    const folder = makeHostFolder();
    const agent = join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/pmda_mmv.so');
    host.folder = join(folder, 'mmv');
    mkdirSync(host.folder);
    const env = { PCP_TMP_DIR: folder };
    host.pmcd = await startPmcd({
      folder,
      env,
      tcp,
      agents: [`mmv 70 dso mmv_init ${agent}`, ...agents],
      namespace: ['mmv 70:*:*', ...namespace],
    });
    vi.stubEnv('PCP_TMP_DIR', folder);
  });
  afterEach(() => {
    for (const name of readdirSync(host.folder)) rmSync(join(host.folder, name), { recursive: true });
  });
  afterAll(() => host.pmcd.stop());
  return host;
}

/** The messages of the warnings that this process emits during the current test. */
export function catchWarnings() {
  const messages = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((message) => messages.push(message));
  onTestFinished(() => spy.mockRestore());
  return messages;
}

/** Closes it when the test ends. */
export function closing(opened) {
  onTestFinished(() => opened.close());
  return opened;
}

/** Starts a script, and waits for its first line. It is killed when the test ends. */
export async function startScript(path, ...args) {
  const script = start([process.execPath, path, ...args]);
  onTestFinished(() => {
    script.child.kill('SIGKILL');
    return script.done;
  });
  await new Promise((resolve, reject) => {
    script.child.stdout.once('data', resolve);
    script.done.then(({ stderr }) => reject(new Error(stderr)));
  });
  return script;
}
