import { expect, test } from 'vitest';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { PM_ERR } from '../../src/model/errors.js';
import { classic, clientOf, hostForTest } from '../support/pipe-client.js';
import { isRoot } from '../support/programs.js';
import { CAP_KIB } from './memory-cap.js';

test.skipIf(!isRoot)(
  'by default a caller may have 256 runs and the host 512, under a memory cap',
  async () => {
    const names = Array.from({ length: 257 }, (_, index) => `c${index}`);
    const files = { 'a.conf': classic(Object.fromEntries(names.map((name) => [name, 'exec yes']))) };
    const host = await hostForTest({ folder: makeHostFolder(true), files, prelude: `ulimit -d ${CAP_KIB}` });
    const [bob, jane, outsider] = [
      await clientOf(host, 'bob'),
      await clientOf(host, 'jane'),
      await clientOf(host, 'outsider'),
    ];
    const refusal = async (client) => {
      await expect(client.start('c256')).rejects.toMatchObject({ code: PM_ERR.AGAIN });
      return client.value('run.message', 'c256');
    };
    for (const name of names.slice(0, 256)) await bob.start(name);
    expect(await refusal(bob)).toContain('256 runs at once for one caller');
    for (const name of names.slice(0, 256)) await jane.start(name);
    expect(await refusal(outsider)).toContain('512 runs at once on this host');
    await expect.poll(async () => (await jane.events('c255')).length).toBeGreaterThan(0);
  },
);
