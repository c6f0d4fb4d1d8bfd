// `pcp-pipe try` and the running agent beside mtail, on the same requests written in four formats.
import { deepStrictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, linkSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { connectPipeClient } from '../scripts/pipe-client.js';
import { startPipeHost } from '../scripts/pipe-host.js';
import { valuesBelow } from '../scripts/pminfo-values.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { cpuNs, report, type Comparison } from './measure.js';

const LINES = 1_000_000;
/** The programs take turns, so that a slow spell of the machine falls on them all. */
const ROUNDS = { withTarget: 7, without: 2 };
const POLL_MS = 250;
const AGENT_LIMIT_MS = 120_000;
const BUCKETS = [0.01, 0.1, 1];
const METRICS = {
  requests: { type: 'count', by: ['method', 'status'] },
  sent: { type: 'sum', value: 'size' },
  latency: { type: 'histogram', value: 'seconds', buckets: BUCKETS },
};

type Request = Record<'client' | 'method' | 'path' | 'seconds', string> & Record<'status' | 'size', number>;
type Totals = Record<string, number>;

interface Format {
  readonly name: string;
  readonly write: (request: Request) => string;
  /** mtail has only regexes. Without `parser`, we use the same one. */
  readonly regex: string;
  readonly parser?: object;
  readonly target?: number;
}

// With these a line has about 225 bytes, as in real logs in the combined format.
const REFERRER = 'https://shop.example.com/catalogue/search';
const AGENT = 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0';
const [METHOD, STATUS, SIZE, SECONDS] = [
  '(?<method>[A-Z]+)',
  String.raw`(?<status>\d{3})`,
  String.raw`(?<size>\d+)`,
  String.raw`(?<seconds>\d+\.\d+)`,
];
const FORMATS: readonly Format[] = [
  {
    name: 'access log',
    write: ({ client, method, path, status, size, seconds }) =>
      `${client} - - [17/May/2015:10:05:03 +0000] "${method} ${path} HTTP/1.1" ${status} ${size} "${REFERRER}" "${AGENT}" ${seconds}`,
    regex: `"${METHOD} [^"]*" ${STATUS} ${SIZE} .* ${SECONDS}$`,
    target: 0.1,
  },
  {
    name: 'JSON',
    write: ({ client, method, path, status, size, seconds }) =>
      `{"client":"${client}","method":"${method}","path":"${path}","status":${status},"size":${size},"seconds":${seconds}}`,
    regex: `"method":"${METHOD}","path":"[^"]*","status":${STATUS},"size":${SIZE},"seconds":${SECONDS}`,
    parser: { format: 'json' },
  },
  {
    name: 'logfmt',
    write: ({ client, method, path, status, size, seconds }) =>
      `client=${client} method=${method} path="${path}" status=${status} size=${size} seconds=${seconds}`,
    regex: `method=${METHOD} path="[^"]*" status=${STATUS} size=${SIZE} seconds=${SECONDS}`,
    parser: { format: 'logfmt' },
  },
  {
    name: 'columns',
    write: ({ client, method, path, status, size, seconds }) =>
      `${client.padEnd(15)} ${method.padEnd(6)} ${status} ${String(size).padStart(6)} ${seconds} ${path}`,
    regex: String.raw`^\S+ +${METHOD} +${STATUS} +${SIZE} +${SECONDS}`,
    parser: { format: 'columns', columns: ['client', 'method', 'status', 'size', 'seconds', 'path'] },
  },
];

function writeLog(path: string, { write }: Format): void {
  let seed = 1;
  const below = (limit: number): number => (seed = (seed * 48_271) % 0x7fffffff) % limit;
  const request = (): Request => ({
    client: `192.0.2.${below(255)}`,
    method: ['POST', 'HEAD', 'PUT'][below(20)] ?? 'GET',
    path: `/catalogue/items/${below(100_000)}?page=${below(50)}`,
    status: [301, 304, 404, 500, 503][below(40)] ?? 200,
    size: below(200_000),
    // Never 0, which mtail leaves out of its buckets.
    seconds: ((1 + below(10 ** (1 + below(4)))) / 1000).toFixed(3),
  });
  for (let written = 0; written < LINES; written += 10_000) {
    appendFileSync(path, Array.from({ length: 10_000 }, () => `${write(request())}\n`).join(''));
  }
}

/** The program's output, and the user and system seconds that all of its threads took. */
function timed(program: string, args: readonly string[]): { output: string; cpu: number } {
  const childSeconds = (): number => {
    const [user, system] = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ').slice(13) ?? [];
    return (Number(user) + Number(system)) / 100;
  };
  const before = childSeconds();
  // Neither gets the caller's settings, such as extra certificates for Node to load.
  const env = { PATH: process.env.PATH };
  const output = execFileSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });
  return { output, cpu: childSeconds() - before };
}

/** Prometheus's spelling of a series, with sums rounded, as the order of additions may differ. */
function entry(name: string, labels: readonly string[], value: number): [string, number] {
  return [`${name.replace('.', '_')}{${labels.toSorted().join()}}`, Number(value.toFixed(3))];
}

function configFor(follow: string, { regex, parser }: Format): string {
  const web = { user: userInfo().username, follow, ...(parser ?? { match: regex }), metrics: METRICS };
  return JSON.stringify({ commands: { web } });
}

/** The agent's totals, as pminfo prints them. */
function publishedTotals(host: string): Totals {
  const output = execFileSync('pminfo', ['-h', host, '-f', 'pipe.metrics.web'], { encoding: 'utf8' });
  const entries = valuesBelow('pipe.metrics.web', output).map(({ name, instance, value }) => {
    const labels = name === 'requests' ? METRICS.requests.by : ['le'];
    const pairs = instance?.split('::').map((text, at) => `${labels[at]}="${text.replace(/^inf$/, '+Inf')}"`);
    return entry(name, pairs ?? [], value);
  });
  return Object.fromEntries(entries);
}

/** The CPU seconds of an agent that is already running, from when the log appears until it has been counted. */
async function runAgent(log: string, format: Format, expected: Totals): Promise<number> {
  const followed = `${log}.followed`;
  const host = await startPipeHost({ files: { 'web.yaml': configFor(followed, format) } });
  const client = await connectPipeClient(host.host);
  const counted = async (): Promise<number> => Number(await client.value('metrics.web.latency.count'));
  try {
    await delay(1000);
    const before = cpuNs(host.agentPid());
    linkSync(log, followed);
    const signal = AbortSignal.timeout(AGENT_LIMIT_MS);
    while ((await counted()) < LINES) await delay(POLL_MS, undefined, { signal });
    const cpu = (cpuNs(host.agentPid()) - before) / 1e9;
    deepStrictEqual(publishedTotals(host.host), expected);
    return cpu;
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

function runMtail(folder: string, log: string, { regex }: Format): { totals: Totals; cpu: number } {
  const program = join(folder, 'web.mtail');
  const lines = [
    'counter requests by method, status',
    'counter sent',
    `histogram latency buckets 0, ${BUCKETS.join(', ')}`,
    `/${regex.replaceAll('(?<', '(?P<')}/ {`,
    '  requests[$method][$status]++',
    '  sent += $size',
    '  latency = $seconds',
    '}\n',
  ];
  writeFileSync(program, lines.join('\n'));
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
  writeFileSync(log, '');
  writeLog(log, format);
  const { name, target } = format;
  const rounds = target === undefined ? ROUNDS.without : ROUNDS.withTarget;
  const mean = { mtail: 0, try: 0, agent: 0 };
  for (let round = 0; round < rounds; round++) {
    const [mtail, trial] = [runMtail(folder, log, format), runTry(folder, log, format)];
    deepStrictEqual(trial.totals, mtail.totals);
    deepStrictEqual(trial.totals['latency_count{}'], LINES);
    mean.mtail += mtail.cpu / rounds;
    mean.try += trial.cpu / rounds;
    mean.agent += (await runAgent(log, format, mtail.totals)) / rounds;
  }
  const row = { unit: 's', peerName: 'mtail', peer: mean.mtail, target };
  return [
    { ...row, measure: `CPU, ${name}: try, a whole process`, ours: mean.try },
    { ...row, measure: '  the running agent, following', ours: mean.agent },
  ];
}

if (spawnSync('mtail', ['-version']).error) {
  console.log('\nExtraction: skipped, as mtail is not installed');
} else {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
  try {
    const rows: Comparison[] = [];
    for (const format of FORMATS) rows.push(...(await compare(folder, format)));
    report(`Extraction from ${LINES.toLocaleString('en')} lines; all totals equal mtail's`, rows);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
