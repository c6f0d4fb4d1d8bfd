// Each limit of the configuration, at its edge and just past it, through `pcp-pipe check` under a memory cap.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../config/support.js';
import { CLI, run } from '../support/programs.js';
import { CAP_KIB } from './memory-cap.js';

const times = (count, item, gap = ', ') => Array.from({ length: count }, (_, index) => item(index)).join(gap);
const command = (keys) => ({ 'a.yaml': `commands: { c: { user: root, ${keys} } }` });
const metric = (keys) => command(`follow: /a, format: json, metrics: { m: { type: count, ${keys} } }`);
const aliased = (count, value) => command(`run: [&a ${value}, ${times(count - 1, () => '*a')}]`);

async function errorsIn(path) {
  const capped = ['prlimit', `--data=${CAP_KIB * 1024}`, process.execPath, '--max-old-space-size=256'];
  const { stdout } = await run([...capped, CLI, 'check', '--json', '-c', path]);
  const { problems } = JSON.parse(stdout);
  return problems.filter(({ severity }) => severity === 'error').map(({ message }) => message);
}

test.each([
  ['bytes in a file', 1 << 20, (n) => ({ 'a.yaml': '#'.repeat(n) }), 'over 1 MiB'],
  ['tokens', 250_000, (n) => ({ 'a.yaml': `[${','.repeat(n - 2)}]` }), 'over 250000 keys, values and'],
  ['nesting', 64, (n) => ({ 'a.yaml': `${'['.repeat(n)}a${']'.repeat(n)}` }), 'nested over 64'],
  ['documents', 1000, (n) => ({ 'a.yaml': '---\n'.repeat(n) }), 'over 1000 documents'],
  ['text behind aliases, in 64 KiB', 32, (n) => aliased(n, 'a'.repeat(65_530)), 'aliases written out'],
  ['values behind aliases, in thousands', 249, (n) => aliased(n, `[${times(999, () => 'a')}]`), 'aliases'],
  ['a classic name', 255, (n) => ({ a: `${'a'.repeat(n)} root true` }), 'name'],
  ['a YAML name', 255, (n) => ({ 'a.yaml': `commands: { ${'a'.repeat(n)}: { user: u, run: a } }` }), 'name'],
  ['a position', 255, (n) => ({ a: `a root echo $${n}` }), 'past $255'],
  ['parameters', 64, (n) => command(`run: a, params: { ${times(n, (i) => `p${i}: {}`)} }`), 'over 64'],
  [
    'choices',
    1000,
    (n) => command(`run: a, params: { p: { pattern: .*, choices: [${times(n, String)}] } }`),
    '1001 choices',
  ],
  ['a duration', 24 * 86_400_000, (n) => command(`run: a, timeout: ${n}ms`), 'timeout cannot be'],
  [
    'columns',
    1000,
    (n) =>
      command(
        `follow: /a, format: columns, columns: [${times(n, (i) => `c${i}`)}], metrics: { m: { type: count } }`,
      ),
    'over 1000 columns',
  ],
  ['labels', 16, (n) => metric(`by: [${times(n, (i) => `f${i}`)}]`), '17'],
  ['instances', 100_000, (n) => metric(`by: [f], max_series: ${n}`), '100'],
])('%s: %i is within the limit, and one more is not', async (_what, most, filesOf, message) => {
  const refusal = expect.stringContaining(message);
  expect(await errorsIn(folderWith(filesOf(most)))).not.toContainEqual(refusal);
  expect(await errorsIn(folderWith(filesOf(most + 1)))).toContainEqual(refusal);
});

test('40 symlinks may lead to a file, and 41 may not', async () => {
  const folder = folderWith({ 0: 'a root true' });
  for (let link = 1; link <= 41; link++) symlinkSync(String(link - 1), join(folder, String(link)));
  expect(await errorsIn(join(folder, '40'))).toEqual([]);
  expect(await errorsIn(join(folder, '41'))).toEqual([expect.stringContaining('symlinks')]);
});

test('a file is read no further than its 101st broken command', async () => {
  const errors = await errorsIn(
    folderWith({ 'a.yaml': `commands:\n${times(500, (i) => `  c${i}: { run: a }`, '\n')}` }),
  );
  expect(errors.slice(99)).toEqual(['user is missing', expect.stringMatching(/^1 more/)]);
});
