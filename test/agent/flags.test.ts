import { expect, test } from 'vitest';
import { flagParser } from '../../src/agent/flags.js';

const parse = (...args) => flagParser().parse(args, { from: 'user' }).opts();

test("the stock agent's long names mean our flags", () => {
  expect(parse('--maxmem=4m', '--log', 'mine.log')).toEqual(parse('-m', '4m', '-l', 'mine.log'));
  expect(parse('--maxmem', '8k', '--log=a=b')).toMatchObject({ memory: 8192, logfile: 'a=b' });
});

test('-? prints the usage', () => {
  let printed = '';
  const parser = flagParser()
    .exitOverride()
    .configureOutput({ writeOut: (text) => (printed += text) });
  expect(() => parser.parse(['-?'], { from: 'user' })).toThrow(expect.objectContaining({ exitCode: 0 }));
  expect(printed).toContain('Usage: pmdapipe');
});
