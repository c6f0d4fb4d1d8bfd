import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bindParameters } from '../../src/config/bind.js';
import { isError } from '../../src/config/problem.js';
import { classic, withoutPlaces, yaml, yamlCommand } from './support.js';

const soup = (...pieces) =>
  fc
    .array(
      fc.oneof(
        { weight: 9, arbitrary: fc.constantFrom(...pieces) },
        fc.string({ unit: 'binary', maxLength: 2 }),
      ),
      { maxLength: 40, size: 'max' },
    )
    .map((parts) => parts.join(''));

function expectWellPlaced({ problems }, text) {
  for (const { at, hint } of problems) {
    expect(at.line).toBeGreaterThanOrEqual(1);
    expect(at.line).toBeLessThanOrEqual(text.split(/\r\n|\r|\n/).length);
    expect(hint).toBeTruthy();
  }
}

test('any classic text parses, with its problems on lines that exist', () => {
  const text = soup('a', 'root', '[access]', 'allow user ', ...' \t\n\r\\#"\'`$(){}:;*1');
  fc.assert(fc.property(text, (source) => expectWellPlaced(classic(source), source)));
});

test('a rule is never skipped: it counts, or it is an error', () => {
  const rest = soup('user ', 'group ', 'bob', ' : ', 'c', ...' \t#"\\:;,*').filter(
    (text) => !/[\r\n]/.test(text),
  );
  fc.assert(
    fc.property(rest, (text) => {
      const { rules, problems } = classic(`[access]\ndisallow ${text}`);
      expect(rules.length + problems.filter(isError).length).toBe(1);
    }),
  );
});

test('layout does not change what a classic file means', () => {
  const lines = [
    'a root echo "x  #" $1 | wc',
    'b nobody true',
    '[access]',
    'allow user bob : a',
    'disallow group g : *',
  ];
  const words = lines.map((line) => line.match(/"[^"]*"|\S+/g));
  const meaning = ({ commands, rules, problems }) => [
    withoutPlaces(commands),
    withoutPlaces(rules),
    problems,
  ];
  const gaps = fc.infiniteStream(fc.constantFrom(' ', '\t', '   ', ' \\\n', ' \\\r\n\t', '\\\n '));
  const ends = fc.infiniteStream(fc.constantFrom('\n', '\r\n', ' \n\n  ', " # it's $2 \\\n", '\n# "\n'));
  fc.assert(
    fc.property(gaps, ends, (gap, end) => {
      const text = words.map(
        (line) => line.reduce((joined, word) => joined + gap.next().value + word) + end.next().value,
      );
      expect(meaning(classic(text.join('')))).toEqual(meaning(classic(lines.join('\n'))));
    }),
  );
});

test('sh finds the same words in a command before and after its comment and spare blanks go', () => {
  const word = fc.constantFrom(
    'a',
    '#',
    ' ',
    '  ',
    '\t',
    '\\#',
    '\\ ',
    '\\\\',
    '\\"',
    '"a  #"',
    "'  #\\'",
    '"\\" #"',
    `"'"`,
    '"$(echo "a  #")"',
  );
  fc.assert(
    fc.property(fc.array(word), (parts) => {
      const text = `printf '<%s>' ${parts.join('')}z`;
      const script = [text, 'echo', classic(`c root ${text}`).commands[0].action.text].join('\n');
      const [before, after] = execFileSync('/bin/sh', ['-c', script], { encoding: 'utf8' }).split('\n');
      expect(after).toBe(before);
    }),
  );
});

test('only letters and digits ever reach the text of a classic command', async () => {
  const [command] = classic('c root echo <$1> <$0>').commands;
  const stored = fc.oneof(fc.uint8Array(), fc.stringMatching(/^[a-z0-9 ,]{0,9}[;$\n`é-]?$/));
  await fc.assert(
    fc.asyncProperty(stored, async (bytes) => {
      const { invocation, refusal } = await bindParameters(command, Buffer.from(bytes));
      if (invocation) expect(invocation.argv[2]).toMatch(/^echo <[A-Za-z0-9]+> <[A-Za-z0-9 ]+>$/);
      else expect(refusal).toMatch(/^parameter \P{Cc}+$/u);
    }),
  );
});

test('a permissive parameter arrives exactly as given, as one word, or is refused for a stated reason', async () => {
  const command = yamlCommand('run: [echo, $v, $w], params: { v: { pattern: .* }, w: { default: w } }');
  await fc.assert(
    fc.asyncProperty(soup('$w', '$&', 'a', ...' ;`"\'-\\{},'), async (v) => {
      const { invocation } = await bindParameters(command, Buffer.from(JSON.stringify({ v })));
      const unsafe = /^-|[\p{Cc}\u2028\u2029]/u.test(v.replaceAll('\t', ' '));
      expect(invocation?.argv).toEqual(unsafe ? undefined : ['echo', v, 'w']);
    }),
  );
});

test('any YAML text parses, with its problems on lines that exist', () => {
  const text = soup(
    'commands:',
    '\n',
    '\n  ',
    ' c: ',
    'run: ',
    '&a ',
    '*a',
    '<<: ',
    '${x}',
    '- ',
    '? ',
    '---',
    '!!set ',
    ...'[]{},"\'|#',
  );
  fc.assert(fc.property(text, (source) => expectWellPlaced(yaml(source), source)));
});

test('any keys and values give a command or an error', () => {
  const key = fc.constantFrom(
    ...'user run params allow disallow users env start every cron follow format columns match metrics type value by series pattern choices default under x constructor'.split(
      ' ',
    ),
  );
  const leaf = fc.constantFrom(
    null,
    '',
    'x',
    '$x',
    '/x',
    '(',
    '1',
    'always',
    'everyone',
    'count',
    'path',
    'json',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      leaf,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(fc.dictionary(key, value, { maxKeys: 3 }), (keys) => {
      const { commands, problems } = yaml(
        JSON.stringify({ commands: { c: { user: 'u', run: 'x', ...keys } } }),
      );
      expect(commands.length === 1 || problems.some(isError)).toBe(true);
    }),
  );
});
