import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bindParameters } from '../../src/config/bind.js';
import { classic, folderWith, yamlCommand } from './support.js';

const bind = (command, stored) =>
  bindParameters(command, Buffer.from(typeof stored === 'string' ? stored : JSON.stringify(stored)));

/** What a lone parameter passes to the program, or the refusal. */
async function pass(declaration, value) {
  const bound = await bind(yamlCommand(`run: [echo, $v], params: { v: { ${declaration} } }`), { v: value });
  return bound.invocation?.argv[1] ?? bound;
}

const refusal = (text) => ({ refusal: expect.stringContaining(text) });

describe('a classic command', () => {
  const command = (text) => classic(`c root ${text}`).commands[0];

  test.each([
    ['/dev/$2 a$1b "${1}0"', '5,sda', '/dev/sda a5b "50"'],
    ['$10 $1', 'a b c d e f g h i j', 'j a'],
    ['[$0]', ' a,, b ', '[a b]'],
    ['[$0]', '', '[]'],
    [`'$$2' $$$1 $HOME $? $`, 'a spare', `'$2' $a $HOME $? $`],
  ])('%s with %j', async (text, stored, filled) => {
    expect((await bind(command(text), stored)).invocation.argv).toEqual(['/bin/sh', '-c', filled]);
  });

  test.each(['1;2', '-x', 'é', 'a\nb', 'a\0', 'a\tb', 'a_b', '{"1":"a"}', 'a'.repeat(4097)])(
    'refuses value %#',
    async (value) => {
      expect(await bind(command('echo $1'), `a ${value}`)).toEqual(
        refusal('parameter 2 accepts ASCII letters'),
      );
    },
  );

  test('reports only the values that it uses, and bounds $0', async () => {
    const parametersOf = async (text, stored) => (await bind(command(text), stored)).invocation.parameters;
    expect(await parametersOf('echo $2', 'a b spare')).toEqual({ 1: 'a', 2: 'b' });
    expect(await parametersOf('echo $1 ${0}', 'a,b')).toEqual({ 0: 'a b', 1: 'a' });
    expect((await parametersOf('echo $0', `${'a '.repeat(2047)}aa`))[0]).toHaveLength(4096);
    expect(await bind(command('echo $0'), `${'a '.repeat(2048)}a`)).toEqual(
      refusal('together are over 4096'),
    );
  });

  test('refuses too few', async () => {
    expect(await bind(command('echo $3'), 'a b')).toEqual(refusal('parameter 3 of 3 is missing'));
  });
});

describe('a YAML command', () => {
  const params = 'params: { a: { pattern: .* }, n: { type: integer, default: 5 } }';

  test('replaces only declared names in a list, once', async () => {
    const command = yamlCommand(`run: [echo, 'x\${a}y', $n$n, $ab, $HOME, $1, $constructor], ${params}`);
    expect((await bind(command, { a: '$n $&' })).invocation).toEqual({
      argv: ['echo', 'x$n $&y', '55', '$ab', '$HOME', '$1', '$constructor'],
      env: { LC_ALL: 'C' },
      parameters: { a: '$n $&', n: '5' },
    });
  });

  test('leaves shell text alone, and passes the values in the environment', async () => {
    const command = yamlCommand(`run: 'echo "$a" $n $1', env: { K: v }, ${params}`);
    expect((await bind(command, 'x,7')).invocation).toMatchObject({
      argv: ['/bin/sh', '-c', 'echo "$a" $n $1'],
      env: { LC_ALL: 'C', K: 'v', a: 'x', n: '7' },
    });
  });

  test.each([
    ['', 'parameter "a" is missing; it accepts text matching .*'],
    ['x 1 2', '3 values are too many'],
    ['{"a":"x","PATH":"/"}', 'there is no parameter "PATH"'],
    ['{"__proto__":"x"}', 'there is no parameter "__proto__"'],
    ['{"a":["x"]}', 'must be a JSON string or integer'],
    ['{"a":', 'not a JSON object'],
  ])('refuses %j', async (stored, reason) => {
    expect(await bind(yamlCommand(`run: [echo, $a, $n], ${params}`), stored)).toEqual(refusal(reason));
  });

  test('refuses bytes that are not UTF-8', async () => {
    const command = yamlCommand(`run: [echo, $a, $n], ${params}`);
    expect(await bindParameters(command, Buffer.of(0x61, 0xff))).toEqual(refusal('not UTF-8'));
  });

  test('with no parameters ignores whatever pmval stores', async () => {
    expect((await bind(yamlCommand('run: [date]'), 'go')).invocation.argv).toEqual(['date']);
  });

  test.each([
    ['', 'dm-0.a_b', 'dm-0.a_b'],
    ['pattern: .*', 'a'.repeat(4096), 'a'.repeat(4096)],
    ['choices: [-l, a b]', '-l', '-l'],
    ['type: integer, min: 1, max: 60', 60, '60'],
    ['type: integer', '010', '10'],
    ['type: integer, min: -5', '-5', '-5'],
  ])('{ %s } passes value %#', async (declaration, value, passed) => {
    expect(await pass(declaration, value)).toBe(passed);
  });

  test.each([
    ['', '../x', 'accepts a letter or digit, then'],
    ['', '', 'does not fit'],
    ['pattern: a|b', 'ab', 'accepts text matching a|b'],
    ['pattern: .*', '-x', 'starts with "-"'],
    ['pattern: .*', 'a\nb', '"a\\x0ab" holds a newline'],
    ['pattern: .*', 'a\0', 'a NUL'],
    ['pattern: .*', '\ud800', 'control character'],
    ['pattern: .*', `${'é'.repeat(2048)}a`, 'over 4096 bytes'],
    ['pattern: (a+)+b', 'a'.repeat(4000), 'takes too long'],
    ['choices: [a, b]', 'c', 'accepts one of a, b'],
    ['type: integer, min: 1, max: 60', 61, 'accepts an integer from 1 to 60'],
    ['type: integer', -1, 'out of range'],
    ['type: integer', '9007199254740992', 'out of range'],
    ['type: integer', '1e3', 'not an integer'],
  ])('{ %s } refuses value %#', async (declaration, value, reason) => {
    expect(await pass(declaration, value)).toEqual(refusal(reason));
  });

  test('a path is resolved, and must stay in its folder', async () => {
    const root = realpathSync(folderWith({ 'logs/sub/a.log': '', 'logs/b.log': '', 'logs2/secret': '' }));
    symlinkSync('logs', join(root, 'link'));
    symlinkSync('sub/a.log', join(root, 'logs/current'));
    symlinkSync('../logs2', join(root, 'logs/out'));
    const under = `type: path, under: '${root}/link'`;

    for (const value of [
      'sub/a.log',
      'current',
      'sub/../current',
      `${root}/link/current`,
      `${root}/logs/current`,
    ]) {
      expect(await pass(under, value)).toBe(join(root, 'logs/sub/a.log'));
    }
    for (const value of ['../logs2/secret', `${root}/logs2/secret`, 'out/secret', 'out', '..', 'missing']) {
      expect(await pass(under, value)).toEqual(refusal('is missing or outside'));
    }
    expect(await pass(`${under}, pattern: sub/.*`, 'sub/../b.log')).toEqual(refusal('holds ".."'));
  });
});
