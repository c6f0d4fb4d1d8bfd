import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeHostFolder, startPmcd } from '../../scripts/private-pmcd.js';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { pcpPipe, run } from '../support/programs.js';

const FOLDERS = ['SYSCONF', 'RC', 'SHARE', 'MAN', 'VAR', 'PMDAS', 'LOG'];

test('Install and Remove follow $PCP_CONF into a private tree, which takes no root', async () => {
  const folder = makeHostFolder();
  const at = (name) => join(folder, name);
  const settings = {
    ...Object.fromEntries(FOLDERS.map((name) => [`PCP_${name}_DIR`, at(name)])),
    PCP_BINADM_DIR: at('BINADM'),
    PCP_RUN_DIR: folder,
    PCP_PMCDCONF_PATH: at('pmcd.conf'),
  };
  await run(['cp', '-rs', pcpSetting('PCP_BINADM_DIR'), at('BINADM')]);
  await run(['rm', '-f', at('BINADM/pcp-pipe')]);
  const system = readFileSync(process.env.PCP_CONF ?? '/etc/pcp.conf', 'utf8');
  writeFileSync(
    at('pcp.conf'),
    system.replace(/^(\w+)=.*/gm, (line, name) => (name in settings ? `${name}=${settings[name]}` : line)),
  );
  mkdirSync(at('SYSCONF/pipe.conf.d'), { recursive: true, mode: 0o755 });
  writeFileSync(at('SYSCONF/pipe.conf.d/a.conf'), `greet ${userInfo().username} echo hello\n`, {
    mode: 0o644,
  });

  const env = { PATH: process.env.PATH, PCP_CONF: at('pcp.conf'), PMNS_DEFAULT: at('pmns') };
  const pmcd = await startPmcd({
    folder,
    agents: [readFileSync(pcpSetting('PCP_PMCDCONF_PATH'), 'utf8').match(/^pmcd\s.*/m)[0]],
    // The last brace is added by startPmcd.
    namespace: [
      'pmcd',
      '}',
      'pmcd {',
      ...readFileSync(join(pcpSetting('PCP_VAR_DIR'), 'pmns/root_pmcd'), 'utf8')
        .match(/^\s+(pid|sighups)\s.*/gm)
        .map((line) => line.replace('PMCD', '2')),
    ],
    env,
  });
  onTestFinished(() => pmcd.stop());
  const before = readFileSync(at('pmcd.conf'), 'utf8');

  const installed = await pcpPipe(['install', '--json'], { env });
  expect(installed).toMatchObject({ status: 0, stderr: '' });
  expect(JSON.parse(installed.stdout)).toMatchObject({
    replaced: 'none',
    startedPmcd: false,
    taken: [],
    configPath: at('SYSCONF/pipe.conf.d'),
  });
  expect(readFileSync(at('pmcd.conf'), 'utf8')).toContain(at('PMDAS/pipe/runtime/pmdapipe'));
  expect(await run([at('BINADM/pcp-pipe'), 'run', 'greet'], { env })).toMatchObject({
    status: 0,
    stdout: 'hello\n',
  });

  const removed = await pcpPipe(['remove', '--json'], { env });
  expect(JSON.parse(removed.stdout)).toEqual({
    removed: true,
    kept: expect.arrayContaining([at('PMDAS/pipe/pipe.conf')]),
  });
  expect(readFileSync(at('pmcd.conf'), 'utf8')).toBe(before);
  expect(existsSync(at('PMDAS/pipe/runtime'))).toBe(false);
});
