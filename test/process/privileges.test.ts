import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findUser } from '../../src/os/accounts.js';
import { CAPABILITIES } from '../../src/os/capabilities.js';
import { setprivPrefix } from '../../src/process/privileges.js';
import { isRoot } from '../support/programs.js';

async function statusAs(user, capabilities) {
  const [program, ...words] = [
    ...setprivPrefix(await findUser(user), capabilities),
    'cat',
    '/proc/self/status',
  ];
  const lines = execFileSync(program, words, { encoding: 'utf8' }).split('\n');
  return Object.fromEntries(lines.map((line) => line.split('\t').slice(0, 2)));
}

describe.skipIf(!isRoot)('the setpriv prefix', () => {
  test.each([
    ['root', [], '0', '0000000000000000'],
    ['root', ['net_raw'], '0', '0000000000002000'],
    ['nobody', [], '65534', '0000000000000000'],
    ['nobody', ['chown', 'net_raw'], '65534', '0000000000002001'],
  ])('gives %s exactly %j', async (user, capabilities, uid, mask) => {
    const sets = Object.fromEntries(['Inh', 'Prm', 'Eff', 'Bnd', 'Amb'].map((set) => [`Cap${set}:`, mask]));
    expect(await statusAs(user, capabilities)).toMatchObject({ 'Uid:': uid, 'NoNewPrivs:': '1', ...sets });
  });

  test('leaves setuid programs usable when no capabilities are given', async () => {
    const bounding = /CapBnd:\t(\w+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
    const expected = { 'CapPrm:': '0000000000000000', 'CapBnd:': bounding, 'NoNewPrivs:': '0' };
    expect(await statusAs('nobody')).toMatchObject(expected);
  });

  test.each([[undefined], [[]], [['net_raw']]])(
    'never says "all", which an old setpriv refuses: %j',
    async (given) => {
      expect(setprivPrefix(await findUser('nobody'), given).join(' ')).not.toMatch(/\ball\b/);
    },
  );
});

test('each capability is at the number that setpriv gives it', () => {
  const known = execFileSync('setpriv', ['--list-caps'], { encoding: 'utf8' }).trim().split('\n');
  expect(CAPABILITIES.slice(0, known.length)).toEqual(known.slice(0, CAPABILITIES.length));
});
