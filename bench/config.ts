// What watching the configuration costs an idle agent, and how soon a change takes effect.
import { userInfo } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient } from '../scripts/pipe-client.js';
import { startPipeHost, type PipeHost } from '../scripts/pipe-host.js';
import { cpuNs, median, memoryMiB, report, type Comparison } from './measure.js';

const FILES = 50;
const IDLE_MS = 10_000;
const RELOADS = 5;
const PROMISED_RELOAD_MS = 2000;

const { username } = userInfo();
const FORMATS = {
  conf: (name: string, word: string) => `${name} ${username} echo ${word}\n`,
  yaml: (name: string, word: string) =>
    `commands: { ${name}: { user: ${username}, run: [echo, ${word}] } }\n`,
};
type Format = keyof typeof FORMATS;

async function measure(
  format: Format,
  count: number,
): Promise<{ cpu: number; memory: number; reloadMs: number }> {
  const names = Array.from({ length: count }, (_, index) => `c${index}`);
  const files = Object.fromEntries(names.map((name) => [`${name}.${format}`, FORMATS[format](name, 'old')]));
  const host = await startPipeHost({ files });
  try {
    // V8 tidies its heap once, some seconds after the start.
    await delay(IDLE_MS);
    const before = cpuNs(host.agentPid());
    await delay(IDLE_MS);
    const cpu = (cpuNs(host.agentPid()) - before) / (IDLE_MS * 1e4);
    return { cpu, memory: memoryMiB(host.agentPid()), reloadMs: await timeReloads(host, format) };
  } finally {
    await host.stop();
  }
}

async function timeReloads(host: PipeHost, format: Format): Promise<number> {
  const client = await connectPipeClient(host.host);
  const samples: number[] = [];
  for (let round = 0; round < RELOADS; round++) {
    const start = performance.now();
    host.writeConfig(`c0.${format}`, FORMATS[format]('c0', `new${round}`));
    while ((await client.value('commands', 'c0')) !== `echo new${round}`) await delay(10);
    samples.push(performance.now() - start);
  }
  client.close();
  return median(samples);
}

function reloadRow(measure: string, ours: number): Comparison {
  return { measure, unit: 'ms', ours, peerName: 'promised', peer: PROMISED_RELOAD_MS, target: 1 };
}

const [classic, yaml] = await Promise.all([measure('conf', 1), measure('yaml', FILES)]);
const beside = { peerName: 'one classic file', by: 'difference' } as const;
report('Configuration', [
  {
    measure: `Idle CPU, ${FILES} YAML files`,
    unit: '% of a core',
    ours: yaml.cpu,
    peer: classic.cpu,
    ...beside,
  },
  {
    measure: `Idle memory, ${FILES} YAML files`,
    unit: 'MiB',
    ours: yaml.memory,
    peer: classic.memory,
    ...beside,
  },
  reloadRow('Reload of a classic file', classic.reloadMs),
  reloadRow('Reload of a YAML file', yaml.reloadMs),
]);
