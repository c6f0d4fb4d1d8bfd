import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { ownLabels } from '../../src/cli/trying/totals.js';
import { parseYaml } from '../../src/config/yaml/parse.js';
import { propose } from '../../src/init/propose.js';
import { tryOn } from '../../src/init/trial.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';

export const readExample = (file) => readFileSync(join(PACKAGE_ROOT, 'examples', file), 'utf8');
const fixturePath = (name) => join(import.meta.dirname, 'fixtures', name);
export const fixture = (name) => readFileSync(fixturePath(name));
export const times = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join('');

/** Each metric's value, or its values by their labels. Buckets and zeros are left out. */
export function valuesOf({ totals }) {
  const entries = totals.metrics
    .filter(({ name }) => !name.endsWith('.bucket'))
    .flatMap(({ name, values, instanceDomain }) => {
      const pairs = values()
        .map((each) => [
          ownLabels(each)
            .map(([, text]) => text)
            .join(' '),
          Number(Number(each.value).toFixed(6)),
        ])
        .filter(([, value]) => value !== 0);
      return pairs.length === 0 ? [] : [[name, instanceDomain ? Object.fromEntries(pairs) : pairs[0][1]]];
    });
  return Object.fromEntries(entries);
}

/** What `init` makes of a sample, which must draw not even a warning from `check`. */
export function init(sample, kind = 'file', origin = 'sample') {
  const bytes = Buffer.from(sample);
  const proposal = propose({ kind, bytes, origin, readExample });
  const source = proposal.isState ? { run: ['true'], start: { every: '1m' } } : { follow: '/var/log/sample' };
  const yaml = proposal.draft.toYaml('sample', { user: 'nobody', ...source });
  const { problems, commands } = parseYaml({ path: 'init.yaml', text: yaml });
  expect([problems, commands.length]).toEqual([[], 1]);
  const trial = tryOn(yaml, bytes);
  return { ...proposal, ...trial, yaml, keys: parse(yaml).commands.sample, values: valuesOf(trial) };
}
