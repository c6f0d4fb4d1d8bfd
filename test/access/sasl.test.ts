import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { startPipeHost } from '../../scripts/pipe-host.js';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { USERS, withAccounts } from '../support/accounts.js';
import { linesOf, pmval } from '../support/pipe-client.js';
import { hasProgram, isRoot, run } from '../support/programs.js';

const COMMANDS = `commands:
  by_name: { user: nobody, run: [echo, ran], allow: { users: [jane] } }
  by_group: { user: nobody, run: [echo, ran], allow: { groups: [oncall] } }
`;

describe.skipIf(!isRoot || !hasProgram('saslpasswd2'))('a caller who logs in to pmcd over TCP', () => {
  let host;
  beforeAll(async () => {
    const folder = makeHostFolder(true);
    const database = join(folder, 'passwd.db');
    for (const user of ['jane', 'responder', 'no_account'])
      await run(['saslpasswd2', '-p', '-a', 'pmcd', '-f', database, user], { input: `${user}-secret` });
    // The SASL library looks for pmcd.conf, which is also the name of pmcd's own file.
    const saslFolder = join(folder, 'sasl');
    mkdirSync(saslFolder);
    writeFileSync(join(saslFolder, 'pmcd.conf'), `mech_list: scram-sha-256\nsasldb_path: ${database}\n`);
    chmodSync(database, 0o644);
    const options = { tcp: true, wrapper: withAccounts(folder), env: { SASL_CONF_PATH: saslFolder } };
    const agents = ['[access]', 'disallow ".*" : store;', 'allow hosts 127.0.0.* : store;'];
    host = await startPipeHost({ folder, agents, files: { 'a.yaml': COMMANDS }, ...options });
    return () => host.stop();
  });

  function attempt(name, user, password = `${user}-secret`) {
    const login = user ? `?username=${user}&password=${password}` : '';
    return pmval({ host: `pcp://127.0.0.1:${host.port}${login}` }, name);
  }

  test.each([
    ['jane', 'by_name'],
    ['responder', 'by_group'],
  ])('%s may run %s, and the log has their uid', async (user, name) => {
    expect(linesOf(await attempt(name, user))).toEqual(['ran']);
    const started = host.log().find(({ event, command }) => event === 'start' && command === name);
    expect(started.caller.uid).toBe(USERS[user].uid);
  });

  test.each([
    ['one whom no rule names', ['by_group', 'jane'], /No permission/],
    ['one who does not log in', ['by_name'], /No permission/],
    ['one with a wrong password', ['by_name', 'jane', 'guess'], /Authentication/],
    // PCP 6.0 answers such a client as if there were no metrics.
    ['one with a password and no account', ['by_name', 'no_account'], /No permission|Unknown metric/],
  ])('%s runs nothing', async (_who, given, reason) => {
    const result = await attempt(...given);
    expect(linesOf(result)).toEqual([]);
    expect(result.stderr).toMatch(reason);
    expect(linesOf(await attempt('by_name', 'jane'))).toEqual(['ran']);
  });
});
