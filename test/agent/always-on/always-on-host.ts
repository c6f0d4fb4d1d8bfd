import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { valuesBelow } from '../../../scripts/pminfo-values.js';
import { makeHostFolder } from '../../../scripts/private-pmcd.js';
import { yamlOf } from '../../sources/running-source.js';
import { hostForTest, linesOf, pmval } from '../../support/pipe-client.js';
import { processes, workersOf } from '../../support/processes.js';
import { run } from '../../support/programs.js';

export const COUNT = { metrics: { n: { type: 'count' } } };
/** What must go on working, whatever happens to other sources. */
export const BYSTANDERS = (log) => ({ calm: { follow: log, ...COUNT }, hi: { run: ['echo', 'hi'] } });

/** A pmcd whose agent has `commandsFor(log)`, where `log` is an empty file. */
export async function alwaysOnHost(commandsFor, { folder = makeHostFolder(), ...options } = {}) {
  const logPath = join(folder, 'app.log');
  writeFileSync(logPath, '');
  const commands = commandsFor(logPath);
  const host = await hostForTest({ ...options, folder, files: { 'a.yaml': yamlOf(commands) } });
  const firstAgent = host.agentPid();
  const pminfo = async (...args) => (await run(['pminfo', '-h', host.host, ...args])).stdout;
  const startsOf = (name) => host.log().filter(({ event, command }) => event === 'start' && command === name);
  const sources = Object.entries(commands).filter(([, keys]) => keys.start ?? keys.follow ?? keys.journal);
  // A followed file's start is logged once its end has been found.
  for (const [name] of sources) await expect.poll(() => startsOf(name)).not.toEqual([]);
  return Object.assign(host, {
    logPath,
    pminfo,
    startsOf,
    append: (text) => appendFileSync(logPath, text),
    configure: (commands) => host.writeConfig('a.yaml', yamlOf(commands)),
    workers: () => workersOf(host.agentPid()),
    /** The log's warnings and errors about a command. */
    warningsOf: (name) =>
      host
        .log()
        .filter(({ command, level }) => command === name && level !== 'info')
        .map(({ msg }) => msg),
    /** A metric below `pipe.command`, by command. */
    async ofCommands(metric) {
      const printed = valuesBelow('pipe.command', await pminfo('-f', `pipe.command.${metric}`));
      return Object.fromEntries(printed.map(({ instance, value }) => [instance, value]));
    },
    async killAgent() {
      const pid = host.agentPid();
      process.kill(pid, 'SIGKILL');
      await expect.poll(() => processes().some((one) => one.pid === pid && one.state !== 'Z')).toBe(false);
    },
    /** For a host with `BYSTANDERS`: pmcd has kept the agent, a run works, and another source goes on counting. */
    async expectUnhurt() {
      const counted = async () =>
        valuesBelow('pipe.metrics', await pminfo('-f', 'pipe.metrics.calm.n'))[0]?.value;
      await expect.poll(counted).toBeDefined();
      const before = await counted();
      appendFileSync(logPath, 'calm\n');
      expect(linesOf(await pmval(host, 'hi'))).toEqual(['hi']);
      await expect.poll(counted).toBe(before + 1);
      expect(host.agentPid()).toBe(firstAgent);
    },
    /** As pminfo gives them, by the name below `pipe.metrics` and then the instance. */
    async values() {
      const printed = valuesBelow('pipe.metrics', await pminfo('-f', 'pipe.metrics'));
      return Object.fromEntries(
        printed.map(({ name, instance, value }) => [instance ? `${name} ${instance}` : name, value]),
      );
    },
  });
}
