import { expect, test } from 'vitest';
import { agentEntries, withAgent, withoutAgent } from '../../src/install/pmcd-conf.js';

const PMCD = 'pmcd\t2\tdso\tpmcd_init\t/lib/pmda_pmcd.so\n';
const ACCESS = '\n# Who may store\n[access]\nallow "local:*" : all;\n';
const entry = { name: 'pipe', domain: 128, command: ['/new/pmdapipe', '-d', '128'] };
const LINE = 'pipe\t128\tpipe\tbinary\t\t/new/pmdapipe -d 128\n';

test.each([
  ['tabs and a trailing space', 'pipe\t128\tpipe\tbinary \t\t/old -m 4m \n'],
  ['a continued line', 'pipe 128 pipe binary /old \\\n  -m 4m\n'],
  ['CRLF', 'pipe 128 pipe binary /old \\\r\n -m 4m\r\n'],
  ['a comment', 'pipe 128 pipe binary /old -m 4m # -D appl0\n'],
  ['quotes', 'pipe 128 pipe binary "/old" -m "4m" # "\n'],
  ['notready and capitals', '  pipe 128 PIPE binary notready /old -m 4m\n'],
])('reads, replaces and deletes an entry with %s', (_, line) => {
  const conf = line + PMCD + ACCESS;
  expect(agentEntries(conf)).toEqual([
    { name: 'pipe', domain: 128, command: ['/old', '-m', '4m'] },
    { name: 'pmcd', domain: 2, command: [] },
  ]);
  expect(withAgent(conf, entry)).toBe(LINE + PMCD + ACCESS);
  expect(withoutAgent(conf, 'pipe')).toBe(PMCD + ACCESS);
});

test('a new entry follows the last agent, above the access rules and their comment', () => {
  expect(withAgent(PMCD + ACCESS, entry)).toBe(PMCD + LINE + ACCESS);
  expect(withAgent(PMCD.trimEnd(), entry)).toBe(PMCD + LINE);
});

test('comments, longer names and access rules are not entries', () => {
  const conf = '# pipe 128 pipe binary /old\npipeline 7 pipe binary /x\n [ ACCESS ]\npipe 1 2\n';
  expect(agentEntries(conf).map(({ name }) => name)).toEqual(['pipeline']);
  expect(withoutAgent(conf, 'pipe')).toBe(conf);
});

test('a quoted or escaped # is no comment, and is written so that it stays none', () => {
  const conf = 'pipe 128 pipe binary /old -c "/a#b" \\\n -l \\#c d#e\n';
  const command = ['/old', '-c', '/a#b', '-l', '#c', 'd'];
  expect(agentEntries(conf)).toEqual([{ ...entry, command }]);
  expect(agentEntries(withAgent(conf, { ...entry, command }))).toEqual([{ ...entry, command }]);
});
