// `pcp-pipe try` and the running agent beside mtail, on the same requests written in several formats.
import { deepStrictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { linkSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient } from '../scripts/pipe-client.js';
import { startPipeHost } from '../scripts/pipe-host.js';
import { valuesBelow } from '../scripts/pminfo-values.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { FORMATS, labelsOf, mtailProgramOf, rulesOf, writeLog, type Format } from './extract-formats.js';
import { cpuNs, report, type Comparison } from './measure.js';

/** For tuning: `LOG_LINES=200000 ROUNDS=1 FORMATS=json,csv npm run bench extract`. */
const LINES = Number(process.env.LOG_LINES ?? 1_000_000);
/** The programs take turns, so that a slow spell of the machine falls on them all. */
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const CHOSEN = process.env.FORMATS?.split(',');
const SETTLE_MS = 1000;
const POLL_MS = 250;
const AGENT_LIMIT_MS = 120_000;

type Totals = Record<string, number>;

/** The CPU seconds of a process's children that have ended. */
function endedChildSeconds(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ').slice(13) ?? [];
  return (Number(user) + Number(system)) / 100;
}

/** The CPU seconds of a process and all below it, living or not. */
function familySeconds(pid: number): number {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.reduce(
    (sum, child) => sum + familySeconds(Number(child)),
    cpuNs(pid) / 1e9 + endedChildSeconds(pid),
  );
}

/** The program's output, and the user and system seconds that all of its threads took. */
function timed(program: string, args: readonly string[]): { output: string; cpu: number } {
  const before = endedChildSeconds(process.pid);
  // Neither gets the caller's settings, such as extra certificates for Node to load.
  const env = { PATH: process.env.PATH };
  const output = execFileSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
  return { output, cpu: endedChildSeconds(process.pid) - before };
}

/** Prometheus's spelling of a series, with sums rounded, as the order of additions may differ. */
function entry(name: string, labels: readonly string[], value: number): [string, number] {
  return [`${name.replace('.', '_')}{${labels.toSorted().join()}}`, Number(value.toFixed(3))];
}

function configFor(follow: string, format: Format): string {
  const web = { user: userInfo().username, follow, ...rulesOf(format) };
  return JSON.stringify({ commands: { web } });
}

/** The agent's totals, as pminfo prints them. */
function publishedTotals(host: string, format: Format): Totals {
  const output = execFileSync('pminfo', ['-h', host, '-f', 'pipe.metrics.web'], { encoding: 'utf8' });
  const entries = valuesBelow('pipe.metrics.web', output).map(({ name, instance, value }) => {
    const labels = name === 'requests' ? Object.keys(labelsOf(format)) : ['le'];
    const pairs = instance
      ?.split('::')
      .map((text, at) => `${labels[at]}="${decodeURIComponent(text).replace(/^inf$/, '+Inf')}"`);
    return entry(name, pairs ?? [], value);
  });
  return Object.fromEntries(entries);
}

/** The CPU seconds of an agent and its workers, from when the log appears until it has been counted. */
async function runAgent(
  log: string,
  format: Format,
  expected: Totals,
): Promise<{ all: number; ownShare: number }> {
  const followed = `${log}.followed`;
  const host = await startPipeHost({ files: { 'web.yaml': configFor(followed, format) } });
  const client = await connectPipeClient(host.host);
  const counted = async (): Promise<number> => Number(await client.value('metrics.web.latency.count'));
  try {
    const signal = AbortSignal.timeout(AGENT_LIMIT_MS);
    while (!host.log().some(({ event }) => event === 'start')) await delay(POLL_MS, undefined, { signal });
    await delay(SETTLE_MS);
    const pid = host.agentPid();
    const before = { all: familySeconds(pid), own: cpuNs(pid) };
    linkSync(log, followed);
    while ((await counted()) < LINES) await delay(POLL_MS, undefined, { signal });
    const all = familySeconds(pid) - before.all;
    const ownShare = (cpuNs(pid) - before.own) / 1e9 / all;
    deepStrictEqual(publishedTotals(host.host, format), expected);
    return { all: format.withStart ? before.all + all : all, ownShare };
  } finally {
    client.close();
    await host.stop();
    rmSync(followed, { force: true });
  }
}

function runTry(folder: string, log: string, format: Format): { totals: Totals; cpu: number } {
  const config = join(folder, 'web.yaml');
  writeFileSync(config, configFor(log, format));
  const args = [join(PACKAGE_ROOT, 'dist/cli/main.js'), 'try', 'web', '-c', config, '--input', log, '--json'];
  const { output, cpu } = timed(process.execPath, args);
  const { metrics } = JSON.parse(output) as {
    metrics: { name: string; labels: Record<string, string>; value: number }[];
  };
  const entries = metrics.map(({ name, labels, value }) =>
    entry(
      name,
      Object.entries(labels).map(([label, text]) => `${label}="${text}"`),
      value,
    ),
  );
  return { totals: Object.fromEntries(entries), cpu };
}

function runMtail(folder: string, log: string, format: Format): { totals: Totals; cpu: number } {
  const program = join(folder, 'web.mtail');
  writeFileSync(program, mtailProgramOf(format));
  const quiet = ['-emit_prog_label=false', '-log_dir', folder, '-address', '127.0.0.1', '-port', '0'];
  const once = ['-one_shot', '-one_shot_format', 'prometheus', '-progs', program, '-logs', log];
  const { output, cpu } = timed('mtail', [...quiet, ...once]);
  const samples = output.matchAll(/^((?:requests|sent|latency)\w*)(?:\{(.*)\})? (\S+)$/gm);
  const entries = Array.from(samples, ([, name = '', labels, value]) =>
    entry(name, labels?.split(',') ?? [], Number(value)),
  );
  return { totals: Object.fromEntries(entries), cpu };
}

async function compare(folder: string, format: Format): Promise<Comparison[]> {
  const log = join(folder, 'requests.log');
  writeLog(log, format, LINES);
  const mean = { mtail: 0, floor: 0, try: 0, agent: 0, own: 0 };
  for (let round = 0; round < ROUNDS; round++) {
    const [mtail, trial] = [runMtail(folder, log, format), runTry(folder, log, format)];
    deepStrictEqual(trial.totals, mtail.totals);
    deepStrictEqual(trial.totals['latency_count{}'], LINES);
    const agent = await runAgent(log, format, mtail.totals);
    mean.mtail += mtail.cpu / ROUNDS;
    mean.floor += timed('wc', ['-l', log]).cpu / ROUNDS;
    mean.try += trial.cpu / ROUNDS;
    mean.agent += agent.all / ROUNDS;
    mean.own += agent.ownShare / ROUNDS;
  }
  const row = { unit: 's', peerName: 'mtail', peer: mean.mtail };
  const target = 1 / format.target;
  const span = format.withStart ? 'from their start' : 'following';
  return [
    { ...row, measure: 'CPU of try', ours: mean.try, target },
    { ...row, measure: `The agent and its worker, ${span}`, ours: mean.agent, target },
    {
      measure: "The agent's share while following",
      unit: '%',
      ours: 100 * mean.own,
      peerName: 'both',
      peer: 100,
      target: 0.1,
    },
    { ...row, measure: 'wc -l, the floor', ours: mean.floor },
  ];
}

if (spawnSync('mtail', ['-version']).error) {
  console.log('\nExtraction: skipped, as mtail is not installed');
} else {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
  try {
    for (const format of FORMATS.filter(({ key }) => CHOSEN?.includes(key) ?? true)) {
      const title = `${LINES.toLocaleString('en')} lines: ${format.name}; all totals equal mtail's`;
      report(title, await compare(folder, format));
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
