import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandGlob, parseGlob } from '../../src/follow/glob.js';
import { namesBeforeRotation } from '../../src/follow/rotated-names.js';

const matches = (pattern, name) =>
  [...expandGlob(parseGlob(`/${pattern}`), () => [name])].includes(`/${name}`);
const joined = (parts) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 5 }).map((list) => list.join(''));

test('a glob matches the names that the shell does', () => {
  const patterns = joined(['a', 'b', '-', '*', '*', '?', '[ab]', '[!a]', '[a-c]', '[]a]', '\\*', '(']);
  const names = fc.array(joined(['a', 'b', 'c', '-', '*', ']', '(']), { minLength: 30, maxLength: 30 });
  const script = 'p=$1; shift; for n; do case $n in $p) printf 1;; *) printf 0;; esac; done';
  fc.assert(
    fc.property(patterns, names, (pattern, list) => {
      const expected = execFileSync('sh', ['-c', script, 'sh', pattern, ...list], { encoding: 'utf8' });
      expect(list.map((name) => Number(matches(pattern, name))).join('')).toBe(expected);
    }),
  );
});

test('any text is a glob, and escaped it matches itself', () => {
  const names = fc.string({ unit: 'binary', minLength: 1 }).filter((name) => !/\/|^\.\.?$/.test(name));
  fc.assert(
    fc.property(names, (name) => {
      matches(name, name);
      expect(matches(name.replace(/[*?[\\]/g, '\\$&'), name)).toBe(true);
    }),
  );
});

test('many stars do not stall on a long name', () => {
  expect(matches(`${'*a'.repeat(30)}b`, 'a'.repeat(255))).toBe(false);
});

test.each([
  ['app.log.1', true],
  ['app.log-20260131', true],
  ['app.log.2026-01-31_12', true],
  ['app.log.old', true],
  ['app.1.log', true],
  ['app-2026-01-31T10-00-00.123.log', true],
  ['app.log', false],
  ['app-2.log', false],
  ['app.error.log', false],
  ['app.log.1.gz', true],
  ['app.log-1769817600', true],
  ['app.log_31-01-2026.xz', true],
  ['app.log.1.old', true],
  ['app-20260131.log.gz', true],
  ['app-8080.log', false],
  ['app.8080.log', false],
  ['app-2026.log', false],
  ['app.log-2', false],
])('%s is a rotated app.log: %s', (name, rotated) => {
  expect(namesBeforeRotation(name).includes('app.log')).toBe(rotated);
});
