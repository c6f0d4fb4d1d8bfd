import { expect, test } from 'vitest';
import { describeConfinement } from '../../src/config/confinement.js';
import { yaml, yamlCommand } from './support.js';

test.each([
  ['capabilities: []', 'capabilities: none'],
  ['capabilities: [CAP_NET_RAW, net_raw, Bpf]', 'capabilities: net_raw bpf'],
  ['limits: { memory: 1.5G, cpu: 2m, nice: 0 }', 'memory: 1536m, cpu: 2m, nice: 0'],
  ['limits: { memory: 512 MiB, cpu: 45, nice: -20 }', 'memory: 512m, cpu: 45s, nice: -20'],
  ['limits: { memory: 2000001 }', 'memory: 2000001'],
  ['limits: {}', ''],
])('%s is read as %j', (keys, words) => {
  expect(describeConfinement(yamlCommand(`run: a, ${keys}`)).join(', ')).toBe(words);
});

test.each([
  ['capabilities: [netraw]', 'did you mean "net_raw"?'],
  ['capabilities: [all]', /man capabilities|did you mean/],
  ['capabilities: net_raw', 'write a list'],
  ['capabilities: ', 'write a list'],
  ['limits: { memory: 512 }', 'a size of 1m or more'],
  ['limits: { memory: 512MB }', 'such as 512m'],
  ['limits: { memory: 99999999t }', 'a size'],
  ['limits: { cpu: 500ms }', 'whole seconds'],
  ['limits: { cpu: 50% }', 'whole seconds'],
  ['limits: { nice: 20 }', 'from -20 to 19'],
  ['limits: { nice: 1.5 }', 'from -20 to 19'],
  ['limits: { memroy: 1g }', 'did you mean "memory"?'],
])('%s is an error', (keys, hint) => {
  expect(yaml(`commands: { c: { user: u, run: a, ${keys} } }`).problems).toMatchObject([
    {
      severity: 'error',
      hint: typeof hint === 'string' ? expect.stringContaining(hint) : expect.stringMatching(hint),
    },
  ]);
});

test('a followed file takes neither, and is not shown to have them', () => {
  const { commands, problems } = yaml(
    'commands: { c: { user: u, follow: /a, capabilities: [kill], limits: { nice: 1 } } }',
  );
  expect(problems.map(({ message }) => message)).toEqual([
    'capabilities has no effect on a followed file',
    'limits has no effect on a followed file',
  ]);
  expect(describeConfinement(commands[0])).toEqual([]);
});
