import { expect, onTestFinished, test } from 'vitest';
import { ParseCache } from '../../src/config/parse-cache.js';
import { ParserProcess } from '../../src/config/parser-process.js';
import { summaries } from './support.js';

const file = (text) => ({ path: 'a.yaml', text });
const commands = (count, keys) =>
  `commands:\n${Array.from({ length: count }, (_, index) => `  c${index}: ${keys(index)}\n`).join('')}`;

// Each default takes its pattern to the deadline, so this short file needs minutes.
const BACKTRACKS = `&a { user: u, run: $p, params: { p: { pattern: (a+)+b, default: ${'a'.repeat(50)} } } }`;
const SLOW = file(commands(1000, (index) => (index === 0 ? BACKTRACKS : '*a')));
const { signal } = new AbortController();

function parserWith(limits) {
  const parser = new ParserProcess(limits);
  onTestFinished(() => parser.close());
  return parser;
}

test('a later change overtakes a slow file, and the slow one can be given up', async () => {
  const cache = new ParseCache();
  const later = {
    path: 'b.yaml',
    text: commands(1, () => '{ user: u, run: a } #').padEnd(SLOW.text.length + 1),
  };
  cache.update([SLOW]);
  cache.update([SLOW, later]);
  await expect.poll(() => cache.pending).toEqual(['a.yaml']);
  cache.update([later]);
  await cache.finished();
  expect(cache.contentsOf('b.yaml').commands).toHaveLength(1);
});

test('a file that takes too long is an error', async () => {
  const { problems } = await parserWith({ heapMiB: 384, seconds: 0.5 }).parse(SLOW, signal);
  expect(summaries(problems)).toEqual(['1 error reading it takes over 0.5 s']);
});

test('so is one that fills the heap', async () => {
  const large = file(commands(15_000, () => '{ user: u, run: a }'));
  const { problems } = await parserWith({ heapMiB: 24, seconds: 60 }).parse(large, signal);
  expect(summaries(problems)).toEqual(['1 error reading it takes over 24 MiB']);
});
