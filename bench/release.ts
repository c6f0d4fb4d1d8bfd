// `try`, `import` and the agent beside those of the first release, on the same rules and logs.
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { LINES, ROUNDS, isChosen, timeAgent, timeImport, timeTry, type Timed } from './counting.js';
import { writeLog } from './extract-formats.js';
import { median, report, type Comparison } from './measure.js';
import { CASES, type Case } from './release-cases.js';

const RELEASE = '98c791e';
const TIMERS = { try: timeTry, import: timeImport, agent: timeAgent };

type Run = Timed & { readonly mib?: number; readonly workersMiB?: number };

function buildRelease(folder: string): string {
  const root = join(folder, 'release');
  mkdirSync(root);
  const build = `git -C "$0" archive ${RELEASE} | tar -x && npm ci && npm run build`;
  execFileSync('sh', ['-c', build, PACKAGE_ROOT], { cwd: root, stdio: 'pipe' });
  return root;
}

/** Sums are rounded, as the order of additions may differ. */
const rounded = (output: string): string =>
  output.replace(/\d+\.\d{4,}/g, (sum) => String(Number(Number(sum).toFixed(3))));

async function compare(
  log: string,
  { name, write, rules, only, arrival }: Case,
  release: string,
): Promise<Comparison[]> {
  writeLog(log, { write }, LINES);
  const rows: Comparison[] = [];
  for (const program of only ? [only] : (['try', 'agent'] as const)) {
    const time = (root?: string): Promise<Run> => TIMERS[program](log, rules, root, arrival);
    const rounds: [Run, Run][] = [];
    while (rounds.length < ROUNDS) {
      const [now, before] = await Promise.all([time(), time(release)]);
      deepStrictEqual(rounded(now.output), rounded(before.output));
      rounds.push([now, before]);
    }
    const row = (measure: string, unit: string, of: (run: Run) => number | undefined): Comparison => {
      const [ours = 0, peer = 0] = [0, 1].map((side) =>
        median(rounds.map((runs) => of(runs[side] as Run) ?? 0)),
      );
      return { measure: `${name}: ${measure}`, unit, ours, peerName: RELEASE, peer, target: 1 };
    };
    rows.push(row(program, 's', ({ cpu }) => cpu));
    if (program !== 'agent') continue;
    const withWorkers = row('memory with workers', 'MiB', ({ mib = 0, workersMiB = 0 }) => mib + workersMiB);
    rows.push(
      row("the agent's own memory", 'MiB', ({ mib }) => mib),
      { ...withWorkers, target: undefined },
    );
  }
  return rows;
}

const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
try {
  // A checkout that is already built saves a minute.
  const release = process.env.RELEASE_FOLDER ?? buildRelease(folder);
  // The two run at once on one core, so that any change in the machine's speed falls on both.
  execFileSync('taskset', ['--all-tasks', '--pid', '1', String(process.pid)]);
  const rows: Comparison[] = [];
  for (const own of CASES.filter(isChosen))
    rows.push(...(await compare(join(folder, 'web.log'), own, release)));
  report(
    `CPU and memory for up to ${LINES.toLocaleString('en')} lines; all values equal the release's`,
    rows,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}
