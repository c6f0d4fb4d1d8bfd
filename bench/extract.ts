// `pcp-pipe try` and the running agent beside mtail, on the same requests written in several formats.
import { deepStrictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { valuesBelow } from '../scripts/pminfo-values.js';
import { LINES, ROUNDS, isChosen, timeAgent, timeTry, timed } from './counting.js';
import { FORMATS, labelsOf, mtailProgramOf, rulesOf, writeLog, type Format } from './extract-formats.js';
import { report, type Comparison } from './measure.js';

type Totals = Record<string, number>;

/** Prometheus's spelling of a series, with sums rounded, as the order of additions may differ. */
function entry(name: string, labels: readonly string[], value: number): [string, number] {
  return [`${name.replace('.', '_')}{${labels.toSorted().join()}}`, Number(value.toFixed(3))];
}

/** From what pminfo prints. */
function publishedTotals(output: string, format: Format): Totals {
  const entries = valuesBelow('pipe.metrics.web', output).map(({ name, instance, value }) => {
    const labels = name === 'requests' ? Object.keys(labelsOf(format)) : ['le'];
    const pairs = instance
      ?.split('::')
      .map((text, at) => `${labels[at]}="${decodeURIComponent(text).replace(/^inf$/, '+Inf')}"`);
    return entry(name, pairs ?? [], value);
  });
  return Object.fromEntries(entries);
}

async function runTry(log: string, format: Format): Promise<{ totals: Totals; cpu: number }> {
  const { output, cpu } = await timeTry(log, rulesOf(format));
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

async function runMtail(
  folder: string,
  log: string,
  format: Format,
): Promise<{ totals: Totals; cpu: number }> {
  const program = join(folder, 'web.mtail');
  writeFileSync(program, mtailProgramOf(format));
  const quiet = ['-emit_prog_label=false', '-log_dir', folder, '-address', '127.0.0.1', '-port', '0'];
  const once = ['-one_shot', '-one_shot_format', 'prometheus', '-progs', program, '-logs', log];
  const { output, cpu } = await timed('mtail', [...quiet, ...once]);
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
    const [mtail, trial] = [await runMtail(folder, log, format), await runTry(log, format)];
    deepStrictEqual(trial.totals, mtail.totals);
    deepStrictEqual(trial.totals['latency_count{}'], LINES);
    const agent = await timeAgent(log, rulesOf(format));
    deepStrictEqual(publishedTotals(agent.output, format), mtail.totals);
    mean.mtail += mtail.cpu / ROUNDS;
    mean.floor += (await timed('wc', ['-l', log])).cpu / ROUNDS;
    mean.try += trial.cpu / ROUNDS;
    mean.agent += (agent.cpu + (format.withStart ? agent.cpuBefore : 0)) / ROUNDS;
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
    for (const format of FORMATS.filter(isChosen)) {
      const title = `${LINES.toLocaleString('en')} lines: ${format.name}; all totals equal mtail's`;
      report(title, await compare(folder, format));
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
