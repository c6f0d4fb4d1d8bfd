import { expect, onTestFinished, test } from 'vitest';
import { parseApart } from '../../src/config/parse-apart.js';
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

test('a file behind a slow one overtakes it, and the slow one can be given up', async () => {
  const control = new AbortController();
  const slow = parseApart(SLOW, control.signal);
  const longer = file(commands(1, () => '{ user: u, run: a } #').padEnd(SLOW.text.length + 1));
  expect((await parseApart(longer, signal)).commands).toHaveLength(1);
  control.abort();
  await expect(slow).rejects.toThrow('SIGKILL');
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
