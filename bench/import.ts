// `pcp-pipe import` as a whole process, on a busy access log and on one ten times as long.
import { strictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { report } from './measure.js';

const LINES = 300_000;
const LINES_PER_SECOND = 100;
const LINES_PER_WRITE = 10_000;
const START_MS = Date.UTC(2024, 4, 1);
/** Makes the process report its own CPU time and peak memory as it exits. */
const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Lines are up to a minute out of order, as a web server's are. */
function lineAt(index: number): string {
  const time = new Date(START_MS + (index / LINES_PER_SECOND - ((index * 7) % 60)) * 1000);
  const [, day, month, year, clock] = time.toUTCString().split(' ');
  const request = `"${index % 9 ? 'GET' : 'POST'} /items/${index} HTTP/1.1" ${index % 31 ? 200 : 503} ${index % 9000}`;
  const rest = `"-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0" 0.${index % 1000}`;
  return `192.0.2.${index % 255} - - [${day}/${month}/${year}:${clock} +0000] ${request} ${rest}\n`;
}

function extendLog(path: string, from: number, to: number): void {
  for (let first = from; first < to; first += LINES_PER_WRITE) {
    appendFileSync(path, Array.from({ length: LINES_PER_WRITE }, (_, line) => lineAt(first + line)).join(''));
  }
}

function measure(log: string, lines: number): { peakMiB: number; cpuPerLine: number } {
  const base = `${log}-${lines}`;
  const program = ['--import', REPORT_USAGE, join(PACKAGE_ROOT, 'dist/cli/main.js')];
  const flags = ['-c', join(PACKAGE_ROOT, 'examples/access-log.yaml'), '--input', log, '--archive', base];
  const { status, stderr } = spawnSync(process.execPath, [...program, 'import', 'web', ...flags], {
    encoding: 'utf8',
  });
  strictEqual(status, 0, stderr);
  strictEqual(execFileSync('pmlogcheck', [base], { encoding: 'utf8' }), '');
  const counts = execFileSync('pmdumplog', [base, 'pipe.metrics.web.latency.count'], { encoding: 'utf8' });
  strictEqual(/value (\d+)\s*$/.exec(counts)?.[1], String(lines));
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr) as NodeJS.ResourceUsage;
  return { peakMiB: maxRSS / 1024, cpuPerLine: (userCPUTime + systemCPUTime) / lines };
}

const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
try {
  const log = join(folder, 'access');
  extendLog(log, 0, LINES);
  const short = measure(log, LINES);
  extendLog(log, LINES, 10 * LINES);
  const long = measure(log, 10 * LINES);
  const peerName = 'a tenth of them';
  report(`Importing ${(10 * LINES).toLocaleString('en')} lines of an access log, start-up included`, [
    { measure: 'Peak memory', unit: 'MiB', ours: long.peakMiB, peerName, peer: short.peakMiB, target: 1.25 },
    {
      measure: 'CPU for a line',
      unit: 'µs',
      ours: long.cpuPerLine,
      peerName,
      peer: short.cpuPerLine,
      target: 1,
    },
  ]);
} finally {
  rmSync(folder, { recursive: true });
}
