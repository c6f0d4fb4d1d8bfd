// Rules that the first release could run. Most are chosen to defeat `extract/fast/`.
import type { Arrival } from './counting.js';
import { FORMATS, rulesOf, type Format } from './extract-formats.js';

export interface Case extends Pick<Format, 'key' | 'name' | 'write'> {
  readonly rules: object;
  /** By default, `try` and the agent. */
  readonly only?: 'import' | 'agent';
  readonly arrival?: Arrival;
}

const formatOf = (wanted: string): Format => FORMATS.find(({ key }) => key === wanted) as Format;
const [short, json] = [formatOf('regex'), formatOf('json')];
const { write, regex } = short;
const withMatch = (match: string): object => rulesOf({ ...short, regex: match });
const countBy = (field: string): object => ({
  match: '^(?<client>\\S+) \\S+ "\\S+ (?<path>\\S+)',
  metrics: { requests: { type: 'count', by: [field] } },
});
const othersBelow =
  (size: number): Case['write'] =>
  (request) =>
    request.size < size
      ? `${request.client} closed the connection after ${request.seconds} s`
      : write(request);

const imported = (perSecond: number, expire?: string): Omit<Case, 'key' | 'name'> => ({
  write: (request) =>
    `${new Date(1.7e12 + (1000 * request.index) / perSecond).toISOString()} ${write(request)}`,
  rules: {
    match: `^(?<time>\\S+) \\S+ \\S+ ${regex}`,
    time: { field: 'time', format: 'iso8601' },
    metrics: {
      requests: { type: 'count', by: ['method', 'status'], expire },
      sent: { type: 'sum', value: 'size' },
    },
  },
  only: 'import',
});

const arriving = (arrival: Arrival): Omit<Case, 'key' | 'name'> => ({
  write,
  rules: withMatch(regex),
  only: 'agent',
  arrival,
});

const paced = (key: string, lines: number, everyMs: number): Case[] =>
  [false, true].map((byCommand) => ({
    key,
    name: `${lines} every ${everyMs} ms, ${byCommand ? 'from a command' : 'in a file'}`,
    ...arriving({ pace: { lines, everyMs }, byCommand }),
  }));

export const CASES: readonly Case[] = [
  { key: 'regex', name: 'One regex', write, rules: withMatch(regex) },
  { key: 'json', name: 'JSON', write: json.write, rules: rulesOf(json) },
  { key: 'count', name: 'A count of all lines', write, rules: { metrics: { all: { type: 'count' } } } },
  { key: 'clients', name: 'A label with 255 values', write, rules: countBy('client') },
  { key: 'paths', name: 'A label that is new in most lines', write, rules: countBy('path') },
  {
    key: 'eighth',
    name: 'An eighth of the lines do not match',
    write: othersBelow(25_000),
    rules: withMatch(regex),
  },
  { key: 'half', name: 'Half do not match', write: othersBelow(100_000), rules: withMatch(regex) },
  {
    key: 'repeats',
    name: 'A group that repeats',
    write,
    rules: withMatch(`^(?:\\d+\\.)+\\d+ \\S+ ${regex}`),
  },
  { key: 'anything', name: 'Several of .*', write, rules: withMatch(regex.replace(' [^"]*', '.* .*/.*')) },
  {
    key: 'own',
    name: 'A match for each metric',
    write,
    rules: {
      metrics: {
        failures: { type: 'count', match: '" 5\\d\\d ' },
        sent: { type: 'sum', match: '" \\d+ (?<size>\\d+)', value: 'size' },
      },
    },
  },
  {
    key: 'keys',
    name: 'JSON with one of 1,000 further keys',
    write: (request) => json.write(request).replace('"level"', `"k${request.size % 1000}"`),
    rules: rulesOf(json),
  },
  { key: 'command', name: "A command's output", ...arriving({ byCommand: true }) },
  ...paced('stream', 100, 10),
  ...paced('trickle', 1, 10),
  ...paced('bursts', 100, 1000),
  ...paced('drip', 1, 1000),
  ...paced('rare', 1, 10_000),
  { key: 'busy', name: '100 lines a second', ...imported(100) },
  { key: 'quiet', name: 'A line a second', ...imported(1) },
  { key: 'expire', name: '100 lines a second, with expire', ...imported(100, '1h') },
];
