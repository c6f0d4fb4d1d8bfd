import { join } from 'node:path';
import { expect } from 'vitest';
import { createArchive } from '../../src/archive/index.js';
import { run, tempFolder } from '../support/programs.js';

export const T0 = 1700000000;
export const at = (seconds, nsec = 0) => ({ sec: T0 + seconds, nsec });

/** A new archive in a temporary folder, with one counter declared. */
export function newArchive(options = {}, base = join(tempFolder(), 'web')) {
  const archive = createArchive(base, { host: 'web1', timezone: 'UTC', ...options });
  const hits = archive.metric({ name: 'web.hits', type: 'u64', semantics: 'counter', units: 'count' });
  return { base, archive, hits };
}

/** What one of PCP's tools prints. It must succeed, with no warning. */
export async function tool(...argv) {
  const { status, stdout, stderr } = await run(argv, { env: { ...process.env, TZ: 'UTC' } });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

/** pmlogcheck exits 0 for most complaints, so it has to be silent too. */
export async function expectValid(base) {
  expect(await tool('pmlogcheck', base)).toBe('');
}

function parseDump(text) {
  const records = [];
  let metric;
  for (const line of text.split('\n')) {
    const [, fraction, sec, mark] = /^\w.*?\.(\d+) \d+ \(\S+\) (\d+) +(<mark>)?/.exec(line) ?? [];
    if (sec) {
      const stamp = { sec: Number(sec), nsec: Number(fraction.padEnd(9, '0')) };
      records.push(mark ? { ...stamp, mark: true } : { ...stamp, values: {} });
    }
    const [, name, rest] = /^ {4}[\d.]+ \((.*?)\):(.*)/s.exec(line) ?? [];
    metric = name ?? metric;
    const [, instance, value] = /^ +(?:inst \[\d+ or "?(.*?)"?\] )?value (.*)/s.exec(rest ?? line) ?? [];
    const key = instance === undefined ? metric : `${metric}[${instance}]`;
    if (value ?? rest) records.at(-1).values[key] = value ?? rest.trim();
  }
  return records;
}

/** Checks an archive, then reads its records: a stamp with `mark: true`, or with `values` by `name[instance]`. */
export async function readBack(base) {
  await expectValid(base);
  return parseDump(await tool('pmdumplog', '-xxx', base));
}

/** The first value in each row that pmval prints, or null where it has none. */
export async function pmvalColumn(...args) {
  const rows = (await tool('pmval', ...args)).matchAll(/^\d\d:\d\d:\S+ +(\S+)/gm);
  return [...rows].map(([, value]) => (Number.isNaN(Number(value)) ? null : Number(value)));
}

export const refusal = (code, words) =>
  expect.objectContaining({ code, message: expect.stringContaining(words) });
