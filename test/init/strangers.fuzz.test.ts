import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDocument, visit } from 'yaml';
import { UnusableSample } from '../../src/init/sample.js';
import { printable } from '../../src/model/text.js';
import { init, times } from './support.js';

const PRIVATE = {
  user: (at) => `u${at % 2}`,
  whoever: (at) => ['ops', 'backup'][at % 2],
  name: (at) => ['First Person', 'Second Person'][at % 2],
  user_status: (at) => ['away', 'busy'][at % 2],
  service: (at) => `192.0.2.${at % 2}`,
  type: (at) => `u${at % 2}@example.org`,
  job: (at) => `3f9a1c27-e0b4-000${at % 2}`,
  route: (at) => `/orders/${at % 2}`,
  event: (at) => `could not open file number ${at % 2}`,
  order_id: (at) => at,
  phone: (at) => 5550100 + at,
};

test('no address, person, id or free text of a log becomes a metric or a label', () => {
  const row = (at) => ({
    level: 'info',
    ...Object.fromEntries(Object.entries(PRIVATE).map(([key, make]) => [key, make(at)])),
  });
  const csv = `${Object.keys(row(0))}\n${times(20, (at) => Object.values(row(at)))}`;
  for (const sample of [times(20, (at) => JSON.stringify(row(at))), csv]) {
    const { values, unused } = init(sample);
    expect([values, unused]).toEqual([{ records: { info: 20 } }, Object.keys(PRIVATE)]);
  }
  const { values } = init(times(4, (at) => `2026-03-01 12:00:00 [${at ? 'info' : 'ops'}] x`));
  expect(values).toEqual({ records: { info: 3, none: 1 } });
  expect(init('2026-03-01 12:00:00 #chat ops: hello\n').values).toEqual({ records: 1 });
});

test.each([
  ['USER', 'ops', 'backup'],
  ['NAME', 'First', 'Second'],
  ['WHERE', '192.0.2.1', '192.0.2.2'],
  ['WHAT', 'a@example.org', 'b@example.org'],
  ['FOLDER', '/home/ops', '/home/backup'],
  ['COMMAND', 'login --password=a', 'login --password=b'],
])("a table's %s is no label", (name, first, second) => {
  expect(init(`JOBS ${name}\n1    ${first}\n2    ${second}\n`, 'run').values).toEqual({ jobs: 3, rows: 2 });
});

const MARK = 'zqx';
const PIECES = [
  ...[
    MARK,
    '\n',
    '\r',
    '\t',
    ' ',
    '"',
    "'",
    '\\',
    '#',
    ': ',
    '- ',
    '.',
    '/',
    '~',
    '=',
    ',',
    '|',
    '`',
    '$',
    '${',
    '}',
    '{',
    '(',
    ')',
    '[',
    ']',
  ],
  ...[
    '*a',
    '&a',
    '!!js',
    '<<',
    '%',
    '\x1b]0;',
    '\x07',
    '\x85',
    '\x9b',
    '\u2028',
    '\u202e',
    '\u200b',
    '\ud800',
    'é',
    '😀',
    '(?<x>',
    '\\Q',
    '%{A}',
  ],
  ...[
    '\n    user: root\n',
    "') + process.exit() + ('",
    '__proto__',
    'constructor',
    'level',
    'status',
    'bytes',
    '_ms',
    'le',
    'hostname',
    'true',
    '12',
  ],
];
const hostile = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 5 })
  .map((pieces) => pieces.join(''));
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const LAYOUTS = [
  (a, b, c) =>
    times(4, (at) =>
      JSON.stringify({
        [a]: at ? { level: 'info' } : 1,
        [b]: at,
        [`${c} status`]: 'ok',
        [`${c} bytes`]: at ? 1 : '-',
      }),
    ),
  (a, b, c) => JSON.stringify({ [a]: [{ [b]: 'disk', [c]: 1 }] }, null, 1),
  (a, b, c) => times(4, (at) => `${a}=1 ${b}_ms=${at} level=${JSON.stringify(c)}`),
  (a, b, c) => `title\n${[a, b, c].map(quoted)}\n${times(4, (at) => `d${at},${at},5`)}`,
  (a, b, c) => `${a} ${b} ${c}\n${times(4, (at) => `disk${at} ${at} 5`)}`,
  (a, b, c) => `${a}: 1\n${b}: 2 kB\n${c} = 3ms\n`,
  (a, b, c) => times(4, () => `${a} 2026-03-01 12:00:00 INFO ${b}=1 ${c}`),
  (a, b, c) => `${a} 1, ${b} 2, 3 ${c}\n`,
  (a, b, c) => `${a}\n${b}: 1 up, 2 down\n\n${c}: in out\n    1 2\n\nDISK ${b}\n-----\nvda 5\n`,
  (a, b, c) =>
    `${a.padEnd(30)} ${b.padEnd(30)} ${c}\n${times(3, (at) => `${'a b c'.slice(at * 2).padEnd(30)} ${'1'.padEnd(30)} 2`)}`,
  (a, b, c) => times(2, (at) => `${a}: d${at}\n${b}: 1\n${c}:\n  2 ${c}`),
  (a, b, c) => `${a} | ${b}\n---+---\n${c} | 1\n(1 row)\n`,
];
const KEYS =
  'user follow run start multiline header skip match format separator parse columns each fields time metrics'.split(
    ' ',
  );
const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const FIELD = String.raw`(\$\w+|field\(${STRING}\))`;
const OWN_EXPRESSIONS = new RegExp(
  String.raw`^(record|${FIELD}( \?\? 'none')?|line\.match\(/[^ ]*/i?\)\?\.\[0\] \?\? 'none')$`,
);

test('hostile keys and lines reach the file only as names and literals', () => {
  let made = 0;
  const property = fc.property(
    fc.constantFrom(...LAYOUTS),
    fc.constantFrom('file', 'run'),
    hostile,
    hostile,
    hostile,
    (layout, kind, ...texts) => {
      let result;
      try {
        result = init(layout(...texts.map((text, at) => (at === 1 ? text : MARK + text))), kind);
      } catch (error) {
        if (error instanceof UnusableSample) return;
        throw error;
      }
      made++;
      const { yaml, keys, findings } = result;
      expect(yaml.split('\n').map(printable).join('\n')).toBe(yaml);
      expect([keys.user, Object.keys(keys).filter((key) => !KEYS.includes(key)), findings.errors]).toEqual([
        'nobody',
        [],
        [],
      ]);
      for (const code of [keys.each, ...Object.values(keys.fields ?? {})].filter(Boolean))
        expect(code).toMatch(OWN_EXPRESSIONS);
      visit(parseDocument(yaml), {
        Node: (_, node) => expect(`${node.comment}${node.commentBefore}`).not.toContain(MARK),
      });
    },
  );
  fc.assert(property);
  expect(made).toBeGreaterThan(50);
});
