import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { T0, readBack } from '../../archive/read-back.js';
import { pcpPipe, tempFolder } from '../../support/programs.js';

export const COUNT = {
  format: 'logfmt',
  time: { field: 't', format: 'unix' },
  metrics: { n: { type: 'count' } },
};

/** A logfmt log. Each entry is seconds after `T0`, with any other fields after it. */
export const logAt = (...entries) =>
  entries
    .map((entry) => `${String(entry).replace(/^-?\d+/, (seconds) => `t=${T0 + Number(seconds)}`)}\n`)
    .join('');

/** Writes a configuration and logs into a new folder, and gives the arguments that import them there. */
export function prepare(rules, logs) {
  const cwd = tempFolder();
  const web = { user: 'nobody', follow: '/none.log', ...rules };
  writeFileSync(join(cwd, 'web.yaml'), JSON.stringify({ commands: { web } }));
  const inputs = logs.map((log, index) => {
    writeFileSync(join(cwd, `${index}.log`), log);
    return `${index}.log`;
  });
  const args = ['import', 'web', '-c', 'web.yaml', '--archive', 'out', '--input', ...inputs];
  return { cwd, args, base: join(cwd, 'out') };
}

/** `samples` has `[seconds after T0, values by short name]` for each sample, and `'mark'` for each mark. */
export async function samplesOf(base) {
  const shorten = ([name, value]) => [name.replace(/^pipe\.metrics\.web\./, ''), Number(value)];
  const present = (values) => Object.entries(values).filter(([, value]) => !value.startsWith('No values'));
  return (await readBack(base)).map(({ sec, values }) =>
    values ? [sec - T0, Object.fromEntries(present(values).map(shorten))] : 'mark',
  );
}

export async function imported(rules, logs, ...flags) {
  const { cwd, args, base } = prepare(rules, logs);
  const { status, stdout, stderr } = await pcpPipe([...args, ...flags], { cwd });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return { base, stdout, samples: await samplesOf(base) };
}
