import { describe, expect, test } from 'vitest';
import { AS_NOBODY, pmvalLines, valuesOf } from '../install/host.js';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';

const NPM_INSTALL = 'npm install --no-audit --no-fund';
const REPOSITORY = '/var/tmp/repository';
const TSC = `"$CHECKOUT/node_modules/.bin/tsc" --strict --target es2022 \\
  --typeRoots "$CHECKOUT/node_modules/@types" --types node`;
const ESBUILD =
  '"$CHECKOUT/node_modules/.bin/esbuild" --bundle --platform=node --external:koffi --log-level=warning';

/** A host with one command, and the checkout's files as they now stand in a repository of their own. */
async function hostWithRepository() {
  const host = await throwawayHost();
  await host.write('$PCP_SYSCONF_DIR/pipe.conf.d/test.conf', 'greet nobody echo hello $1\n');
  await host.sh(`
    mkdir ${REPOSITORY}; cd ${REPOSITORY}
    tar -C "$CHECKOUT" -c --exclude=./node_modules --exclude=./dist --exclude=./.git . | tar -x --no-same-owner
    git init -q; git add .; git -c user.name=test -c user.email=test@localhost commit -qm test`);
  return host;
}

const SOURCES = {
  async tarball(host) {
    const name = await host.online(`cd ${REPOSITORY}; npm pack --silent`);
    return `${REPOSITORY}/${name.trim()}`;
  },
  'git URL': () => `git+file://${REPOSITORY}`,
};

async function expectAgentToWork(host) {
  await host.startPmcd();
  expect(await pmvalLines(host, 'greet', 'pmval')).toEqual(['hello pmval']);
  expect(await host.sh(`${AS_NOBODY} pcp pipe run greet you`)).toBe('hello you\n');
  // Every link leads to something that the package really holds.
  expect(
    await host.sh(
      'find "$PCP_PMDAS_DIR/pipe" /usr/share "$PCP_VAR_DIR/config" -lname "*/runtime/*" -xtype l',
    ),
  ).toBe('');
}

/** In /var/tmp/project, which is CommonJS and has the package installed. It leaves the project without it. */
async function expectServiceBuildsToWork(host) {
  const silent = { status: 0, stdout: '', stderr: '' };
  const inProject = (script) => host.attempt(`cd /var/tmp/project && ${script}`);
  const expectToRun = async (file, name, agent = '') => {
    expect(await inProject(`node ${file} ${name} ${agent}`)).toMatchObject({
      ...silent,
      stdout: `hello\nhello ${name}\n`,
    });
    expect((await inProject(`pminfo -f -a ${name} web.hits`)).stdout).toContain('value 42');
    const dump = `cd "$PCP_TMP_DIR/mmv"; "$PCP_PMDAS_DIR/mmv/mmvdump" ${name}; rm ${name}`;
    expect(await host.sh(dump)).toContain('orders = 7');
  };

  await inProject('cp "$CHECKOUT/test/package/service.ts" .');
  // The first ignores `exports`. The second reads it, and lets no CommonJS file import an ES module's types.
  for (const module of ['commonjs', 'node16']) {
    expect(await inProject(`${TSC} --skipLibCheck --module ${module} service.ts`)).toMatchObject(silent);
  }
  if (process.features.require_module) await expectToRun('service.js', 'required');

  for (const [format, extension] of [
    ['esm', 'mjs'],
    ['cjs', 'cjs'],
  ]) {
    const options = `--format=${format} --outdir=out --out-extension:.js=.${extension}`;
    expect(await inProject(`${ESBUILD} ${options} service.ts agent.mjs`)).toMatchObject(silent);
  }
  await inProject(`rm -r node_modules/pcp-pipe; echo '{ "dependencies": { "koffi": "*" } }' >package.json`);
  await expectToRun('out/service.mjs', 'esm', 'out/agent.mjs');
  await expectToRun('out/service.cjs', 'cjs', 'out/agent.cjs');
}

/** Every script that was installed is an entry or a chunk, and nothing that they inline came along. */
async function expectOnlyWhatRuns(host) {
  const scripts = await host.sh('cd /var/tmp/project/node_modules/pcp-pipe/dist; find . -name "*js"');
  expect(scripts.split('\n').filter((path) => !/^$|^\.\/chunks\/|(main|index)\.c?js$/.test(path))).toEqual(
    [],
  );
  const licences = await host.sh('cat /var/tmp/project/node_modules/pcp-pipe/dist/chunks/LICENSES');
  const installed = (await host.sh('ls /var/tmp/project/node_modules')).split('\n');
  for (const name of ['yaml', 'zod']) {
    expect(licences.split('\n')).toContain(name);
    expect(installed).not.toContain(name);
  }
}

describe.skipIf(!canMakeHosts)('the package', () => {
  test("./Install works in a user's fresh clone, which can then go", async () => {
    const host = await hostWithRepository();
    await host.online(`
      git clone -q ${REPOSITORY} '/var/tmp/my clone'; cd '/var/tmp/my clone'; chown -R nobody .
      umask 077; ./Install`);
    expect(await host.sh("find '/var/tmp/my clone' -user root")).toBe('');
    await host.sh(`rm -r '/var/tmp/my clone' ${REPOSITORY}`);
    await expectAgentToWork(host);
    await host.sh('pcp pipe remove');
    expect((await host.attempt('pminfo pipe')).stderr).toContain('Unknown metric name');
  });

  test.each(Object.keys(SOURCES))('from a %s, it installs globally and into a project', async (kind) => {
    const host = await hostWithRepository();
    const source = await SOURCES[kind](host);

    await host.online(`cd /; ${NPM_INSTALL} --global --prefix /var/tmp/global ${source}`);
    await host.sh('/var/tmp/global/bin/pcp-pipe install; rm -r /var/tmp/global');
    await expectAgentToWork(host);
    await host.sh('pcp pipe remove');

    await host.online(
      `mkdir /var/tmp/project; cd /var/tmp/project; echo '{}' >package.json; ${NPM_INSTALL} ${source}`,
    );
    await host.sh(`
      rm -r ${REPOSITORY}; cd /var/tmp/project
      node_modules/.bin/pcp-pipe install
      cp "$CHECKOUT/test/package/consumer.mts" .
      cp node_modules/pcp-pipe/pmdas/simple/pmdasimple.js agent.mjs
      ${TSC} --module nodenext consumer.mts
      node consumer.mjs`);
    expect(
      await host.sh('pmlogcheck /var/tmp/project/web; pminfo -f -a /var/tmp/project/web web.hits'),
    ).toContain('value 42');
    await expectOnlyWhatRuns(host);
    if (kind === 'tarball') await expectServiceBuildsToWork(host);
    await host.sh('test -s "$PCP_TMP_DIR/mmv/shop"; rm -r /var/tmp/project');
    await expectAgentToWork(host);
    expect(await valuesOf(host, 'simple.greeting')).toBe('"hello"');
  });
});
