import { strictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createArchive } from '../src/archive/index.js';
import { median, report, type Comparison } from './measure.js';

const RECORDS = 100_000;
const VALUES = 20;
const ROUNDS = 7;
const START = 1700000000;

/** Writes an archive, and gives the CPU seconds from its creation to its close. */
type Writer = (base: string) => number;

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const output = (program: string, ...args: string[]): string =>
  execFileSync(program, args, { encoding: 'utf8' });
const succeeds = (program: string, ...args: string[]): boolean => spawnSync(program, args).status === 0;

function writeOurs(base: string): number {
  const before = process.cpuUsage();
  const archive = createArchive(base, { timezone: 'UTC' });
  const metrics = Array.from({ length: VALUES }, (_, index) =>
    archive.metric({ name: `bench.m${index}`, type: 'u64', semantics: 'counter', units: 'count' }),
  );
  for (let record = 0; record < RECORDS; record++) {
    const sample = metrics.map((metric, index) => [metric, record * (index + 1)] as const);
    archive.write({ sec: START + record, nsec: 0 }, sample);
  }
  archive.close();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

/** Microseconds a record. PCP's tools must find the same records in every writer's archive. */
function measure(folder: string, write: Writer): number {
  const base = join(mkdtempSync(join(folder, 'round-')), 'bench');
  const seconds = write(base);
  strictEqual(statSync(`${base}.0`).size, 808 + RECORDS * (24 + 32 * VALUES));
  strictEqual(output('pmlogcheck', base), '');
  // pmdumplog prints nothing when it starts at the very last record.
  const last = output('pmdumplog', '-S', `${RECORDS - 2}`, base).matchAll(/bench\.m(\d+)\): value (\d+)/g);
  const right = [...last].filter(([, index, value]) => Number(value) === (RECORDS - 1) * (Number(index) + 1));
  strictEqual(right.length, VALUES);
  rmSync(`${base}.0`);
  return (seconds * 1e6) / RECORDS;
}

function findPeers(folder: string): { name: string; write: Writer; target: number }[] {
  const sizes = [`${RECORDS}`, `${VALUES}`];
  const compiled = join(folder, 'archive-writer');
  const hasC = succeeds('cc', '-O2', '-o', compiled, here('peers/archive-writer.c'), '-lpcp_import', '-lpcp');
  // The distribution's Python, which is the one that has PCP's modules.
  const python = '/usr/bin/python3';
  const hasPython = succeeds(python, '-c', 'import pcp.pmi');
  if (!hasC) console.log('Skipping the C peer: it needs cc, libpcp3-dev and libpcp-import1-dev.');
  if (!hasPython) console.log('Skipping the Python peer: it needs python3-pcp.');
  const inC = (way: string) => (base: string) => Number(output(compiled, base, ...sizes, way));
  const inPython: Writer = (base) => Number(output(python, here('peers/archive-writer.py'), base, ...sizes));
  return [
    ...(hasC ? [{ name: 'C pmiPutResult', write: inC('result'), target: 1 }] : []),
    ...(hasC ? [{ name: 'C pmiPutValueHandle', write: inC('handles'), target: 1 }] : []),
    ...(hasPython ? [{ name: 'Python pcp.pmi', write: inPython, target: 0.1 }] : []),
  ];
}

function compare(folder: string): Comparison[] {
  // Like the peers, ours runs in a new process each time, so its figure includes warming up.
  const inNode: Writer = (base) =>
    Number(output(process.execPath, ...process.execArgv, here('archive.ts'), base));
  const peers = findPeers(folder);
  const writers = [inNode, ...peers.map(({ write }) => write)];
  // They take turns, so that a change in the machine's load falls on all of them.
  const rounds = Array.from({ length: ROUNDS }, () => writers.map((write) => measure(folder, write)));
  const medianOf = (writer: number): number => median(rounds.map((round) => round[writer] ?? NaN));
  return peers.map(({ name, target }, index) => ({
    measure: 'CPU for a record',
    unit: 'µs',
    ours: medianOf(0),
    peerName: name,
    peer: medianOf(index + 1),
    target,
  }));
}

const [, , ourBase] = process.argv;
if (ourBase) console.log(writeOurs(ourBase));
else {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-bench-'));
  try {
    report(`Writing an archive: ${RECORDS} records of ${VALUES} 64-bit counters`, compare(folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
