import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { valuesBelow } from '../../../scripts/pminfo-values.js';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { yamlOf } from '../../sources/running-source.js';
import { hostForTest } from '../../support/pipe-client.js';
import { run } from '../../support/programs.js';

/** A pmcd whose agent has `commandsFor(log)`, where `log` is an empty file. */
export async function alwaysOnHost(commandsFor, { folder = makeHostFolder(), ...options } = {}) {
  const logPath = join(folder, 'app.log');
  writeFileSync(logPath, '');
  const host = await hostForTest({ ...options, folder, files: { 'a.yaml': yamlOf(commandsFor(logPath)) } });
  const pminfo = async (...args) => (await run(['pminfo', '-h', host.host, ...args])).stdout;
  const startsOf = (name) => host.log().filter(({ event, command }) => event === 'start' && command === name);
  for (const name of Object.keys(commandsFor(logPath)))
    await expect.poll(() => startsOf(name)).not.toEqual([]);
  return Object.assign(host, {
    logPath,
    pminfo,
    startsOf,
    append: (text) => appendFileSync(logPath, text),
    configure: (commands) => host.writeConfig('a.yaml', yamlOf(commands)),
    /** As pminfo gives them, by the name below `pipe.metrics` and then the instance. */
    async values() {
      const printed = valuesBelow('pipe.metrics', await pminfo('-f', 'pipe.metrics'));
      return Object.fromEntries(
        printed.map(({ name, instance, value }) => [instance ? `${name} ${instance}` : name, value]),
      );
    },
  });
}
