import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeAll, onTestFinished, vi } from 'vitest';
import { makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { run, start } from '../support/programs.js';

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** A private pmcd with the stock mmv agent, which this process and its children publish to. Each test finds it empty. */
export function useMmvHost() {
  let pmcd;
  const host = {
    folder: '',
    tool: (program, ...args) => run([program, '-h', pmcd.host, ...args]),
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
  };
  beforeAll(async () => {
    const folder = makeHostFolder();
    const agent = join(pcpSetting('PCP_PMDAS_DIR'), 'mmv/pmda_mmv.so');
    host.folder = join(folder, 'mmv');
    mkdirSync(host.folder);
    const env = { PCP_TMP_DIR: folder };
    pmcd = await startPmcd({
      folder,
      env,
      agents: [`mmv 70 dso mmv_init ${agent}`],
      namespace: ['mmv 70:*:*'],
    });
    vi.stubEnv('PCP_TMP_DIR', folder);
  });
  afterEach(() => {
    for (const name of readdirSync(host.folder)) rmSync(join(host.folder, name), { recursive: true });
  });
  afterAll(() => pmcd.stop());
  return host;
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
