import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { run, tempFolder } from '../support/programs.js';

/** Runs a copy of setup.sh that sees only these programs, and whose later steps just note their arguments. */
async function setUp({ programs, uid, groups = [] }) {
  const folder = tempFolder();
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const tool of ['sh', 'cat', 'tr', 'sort', 'xargs', 'grep', 'dirname', 'echo'])
    symlinkSync(`/bin/${tool}`, join(bin, tool));
  for (const name of programs) writeFileSync(join(bin, name), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  writeFileSync(join(bin, 'id'), `#!/bin/sh\necho ${uid}\n`, { mode: 0o755 });
  // The search of /sbin would find this machine's own programs.
  writeFileSync(
    join(folder, 'setup.sh'),
    readFileSync(join(PACKAGE_ROOT, 'scripts/setup.sh'), 'utf8').replace(':/usr/sbin:/sbin', ''),
  );
  for (const step of ['install-packages', 'build'])
    writeFileSync(join(folder, `${step}.sh`), `echo ${step} "$@" >>steps\n`);
  const { status, stderr } = await run(['/bin/sh', 'setup.sh', ...groups], {
    cwd: folder,
    env: { PATH: bin },
  });
  const steps = existsSync(join(folder, 'steps')) ? readFileSync(join(folder, 'steps'), 'utf8') : '';
  return { status, stderr, steps };
}

const BASE = ['setpriv', 'vmstat', 'ip'];

test.each(['apt-get', 'dnf'])(
  'a missing PCP comes through %s, or the one command is printed',
  async (manager) => {
    const programs = [...BASE, manager, 'sudo'];
    expect(await setUp({ programs, uid: 0 })).toEqual({
      status: 0,
      stderr: '',
      steps: `install-packages ${manager} pcp\nbuild\n`,
    });
    expect(await setUp({ programs, uid: 1000 })).toEqual({
      status: 1,
      stderr: expect.stringContaining(`sudo ${manager} install pcp\n`),
      steps: '',
    });
  },
);

test('nothing is installed when all is there, and a group adds only what it lacks', async () => {
  const programs = [...BASE, 'apt-get', 'pmval', 'valkey-server'];
  expect((await setUp({ programs, uid: 0 })).steps).toBe('build\n');
  expect((await setUp({ programs, uid: 0, groups: ['fleet'] })).steps).toBe(
    'install-packages apt-get prometheus\nbuild\n',
  );
  expect(await setUp({ programs, uid: 0, groups: ['flet'] })).toMatchObject({ status: 2, steps: '' });
});
