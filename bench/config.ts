// What watching the configuration costs an idle agent, how soon a change takes effect, and how loading scales.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient } from '../scripts/pipe-client.js';
import { startPipeHost, type PipeHost } from '../scripts/pipe-host.js';
import { watchConfiguration } from '../src/config/watch.js';
import { cpuNs, median, memoryMiB, report, type Comparison } from './measure.js';

const FILES = 50;
const IDLE_MS = 10_000;
const RELOADS = 5;
const PROMISED_RELOAD_MS = 2000;
const PROMISED_STALL_MS = 250;
const SOURCES = 2000;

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

/** Every other one follows a log, and the rest are scheduled. */
function sourceText(index: number, version: string): string {
  const origin =
    index % 2 ? `follow: /var/log/${index}.log` : `run: [echo, ${index}]\n    start: { every: 1h }`;
  return `  s${index}:
    user: ${username}
    ${origin}
    match: '^(?<level>[A-Z]+) (?<size>[0-9]+) ${version}'
    metrics:
      lines: { type: count, by: [level] }
      bytes: { type: sum, value: size, unit: byte }
`;
}

/** Of this process and the parsers that have ended. */
function cpuMsWithChildren(): number {
  const [userTicks, systemTicks] = readFileSync('/proc/self/stat', 'utf8').split(' ').slice(15).map(Number);
  return cpuNs(process.pid) / 1e6 + 10 * ((userTicks ?? 0) + (systemTicks ?? 0));
}

/** The result ends the watch, and gives the most CPU time that this thread spent between two turns of a timer. */
function watchStalls(): () => number {
  const threadMs = (): number => parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8')) / 1e6;
  let [last, longest] = [threadMs(), 0];
  const timer = setInterval(() => {
    const now = threadMs();
    [last, longest] = [now, Math.max(longest, now - last)];
  }, 20);
  return () => {
    clearInterval(timer);
    return longest;
  };
}

/** Loads the sources in this process, then changes them all and waits for the reload. Nothing is started. */
async function loadAndReload(sources: number, files: number): Promise<{ cpuMs: number; stallMs: number }> {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
  const write = async (version: string): Promise<void> => {
    const each = sources / files;
    for (let file = 0; file < files; file++) {
      const texts = Array.from({ length: each }, (_, index) => sourceText(file * each + index, version));
      await writeFile(join(folder, `${file}.yaml`), `commands:\n${texts.join('')}`, { mode: 0o644 });
    }
  };
  await write('old');
  const [before, endWatch] = [cpuMsWithChildren(), watchStalls()];
  let changed = 0;
  const watcher = await watchConfiguration(folder, ({ commands }) => {
    changed = [...commands.values()].filter(({ extraction }) => extraction?.match?.endsWith('new')).length;
  });
  await write('new');
  while (changed < sources) await delay(100);
  await delay(100);
  watcher.close();
  const cpuMs = cpuMsWithChildren() - before;
  rmSync(folder, { recursive: true });
  return { cpuMs, stallMs: endWatch() };
}

async function scaleRows(layout: string, filesFor: (sources: number) => number): Promise<Comparison[]> {
  const few = await loadAndReload(SOURCES / 10, filesFor(SOURCES / 10));
  const { cpuMs, stallMs } = await loadAndReload(SOURCES, filesFor(SOURCES));
  const measure = `CPU to load and reload ${SOURCES} sources, ${layout}`;
  return [
    { measure, unit: 'ms', ours: cpuMs, peerName: `${SOURCES / 10} sources`, peer: few.cpuMs, target: 10 },
    {
      measure: 'Longest hold on the loop meanwhile, in CPU time',
      unit: 'ms',
      ours: stallMs,
      peerName: 'promised',
      peer: PROMISED_STALL_MS,
      target: 1,
    },
  ];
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
  ...(await scaleRows('in one file', () => 1)),
  ...(await scaleRows('four to a file', (sources) => sources / 4)),
]);
