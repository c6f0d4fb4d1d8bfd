import { describe, expect, test } from 'vitest';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { snapshot, valuesOf } from './host.js';

const PROJECT = '/var/tmp/my agent';

const call = (host, code) =>
  host.attempt('cd "$CHECKOUT"; node --input-type=module', `import * as pmda from 'pcp-pipe/pmda'; ${code}`);

async function install(host, options) {
  const all = { name: 'shop', domain: 300, entry: `${PROJECT}/lib/agent.js`, ...options };
  return call(host, `await pmda.installAgent(${JSON.stringify(all)})`);
}

const agentSource = (extra = '', value = 'answer') => `
  import { serveAgent } from 'pcp-pipe/pmda';
  import answer from 'answer';
  const metric = { name: 'shop.answer', id: { cluster: 0, item: 0 }, type: 'u32', semantics: 'instant', help: 'It' };
  serveAgent({ name: 'shop', domain: 300, metrics: [{ ...metric, read: () => ${value} }], ${extra} });`;

/** Someone's own project, whose dependency needs another version of a package than the project has. */
async function hostWithProject() {
  const host = await throwawayHost();
  const module = (folder, dependencies, source) =>
    Promise.all([
      host.write(
        `${folder}/package.json`,
        JSON.stringify({ type: 'module', main: 'index.js', dependencies }),
      ),
      host.write(`${folder}/index.js`, source),
    ]);
  await module(PROJECT, { base: '1', answer: '1' }, '');
  await module(`${PROJECT}/node_modules/base`, {}, 'export default 1');
  await module(
    `${PROJECT}/node_modules/answer`,
    { base: '2' },
    'import base from "base"; export default base + 2',
  );
  await module(`${PROJECT}/node_modules/answer/node_modules/base`, {}, 'export default 40');
  await host.write(`${PROJECT}/lib/agent.js`, agentSource());
  await host.sh(`chown -R nobody "${PROJECT}"; chmod -R a+w "${PROJECT}"`);
  return host;
}

const succeeded = { status: 0, stderr: '' };

describe.skipIf(!canMakeHosts)('installAgent and removeAgent', () => {
  test('the example agent goes into a real pmcd, and out without a trace', async () => {
    const host = await throwawayHost();
    // PCP ships an agent of this name too; without it the folder is ours alone.
    await host.sh('rm -rf "$PCP_PMDAS_DIR/simple"');
    const before = await snapshot(host);
    const entry = "new URL('pmdas/simple/pmdasimple.js', import.meta.url)";
    expect(
      await call(host, `await pmda.installAgent({ name: 'simple', domain: 253, entry: ${entry} })`),
    ).toMatchObject(succeeded);
    await host.sh('pmstore simple.greeting ahoy');
    expect(await valuesOf(host, 'simple.greeting')).toBe('"ahoy"');

    const remove = "console.log(await pmda.removeAgent({ name: 'simple' }))";
    expect((await call(host, remove)).stdout).toBe('true\n');
    expect((await host.attempt('pminfo simple')).stderr).toContain('Unknown metric name');
    expect(await host.processes()).not.toContain('pmdasimple');
    expect(await snapshot(host)).toBe(before);
    expect((await call(host, remove)).stdout).toBe('false\n');
  });

  test("an agent outlives its project and a restart of pmcd, in a copy that is root's alone", async () => {
    const host = await hostWithProject();
    expect(await install(host)).toMatchObject(succeeded);
    await host.sh(`rm -r "${PROJECT}"; touch "$PCP_VAR_DIR/pmns/.NeedRebuild"`);
    await host.startPmcd();
    expect(await valuesOf(host, 'shop.answer')).toBe('42');
    expect(await host.sh('find -L "$PCP_PMDAS_DIR/shop" ! -user root -o -perm /022')).toBe('');
    expect(await host.sh('stat -c %a "$PCP_PMDAS_DIR/shop/runtime"')).toBe('700\n');
  });

  test('an agent runs as its user, who cannot change it, and has a log that no planted link redirects', async () => {
    const host = await hostWithProject();
    const LOG = '"$PCP_LOG_DIR/pmcd/shop.log"';
    const identity = 'console.error(process.env.HOME, execSync("id -un; id -Gn").toString());';
    await host.write(
      `${PROJECT}/lib/agent.js`,
      `import { execSync } from 'node:child_process'; ${identity} ${agentSource()}`,
    );
    await host.sh(`
      groupadd till; useradd -M -U -d /srv/shop -G till shop
      echo precious >/etc/precious; ln -s /etc/precious ${LOG}`);
    expect(await install(host, { user: 'shop' })).toMatchObject(succeeded);
    expect(await valuesOf(host, 'shop.answer')).toBe('42');
    expect(await host.sh(`cat ${LOG} /etc/precious`)).toBe('/srv/shop shop\nshop till\n\nprecious\n');
    expect(await host.sh(`stat -c '%a %U:%G' "$PCP_PMDAS_DIR/shop/runtime" ${LOG}`)).toBe(
      '750 root:shop\n600 root:root\n',
    );
    expect(await host.sh('find -L "$PCP_PMDAS_DIR/shop" ! -user root -o -perm /022')).toBe('');
  });

  test('a domain that differs from the one served is reported as that', async () => {
    const host = await hostWithProject();
    const before = await snapshot(host);
    expect((await install(host, { domain: 301 })).stderr).toContain(
      'installed with domain 301 but serves domain 300',
    );
    expect(await snapshot(host)).toBe(before);
  });

  test('an upgrade that does not start says why, and the old agent runs again', async () => {
    const host = await hostWithProject();
    await install(host);
    const before = await snapshot(host);
    await host.write(`${PROJECT}/lib/agent.js`, 'throw new Error("out of " + "stock")');
    const { status, stderr } = await install(host);
    expect(status).toBe(1);
    expect(stderr).toContain('the shop agent did not answer');
    expect(stderr).toMatch(/shop\.log:\n[^]*out of stock/);
    expect(await snapshot(host)).toBe(before);
    expect(await valuesOf(host, 'shop.answer')).toBe('42');
  });

  test('an interrupted installation is undone', async () => {
    const host = await hostWithProject();
    const before = await snapshot(host);
    const interrupter = 'process.kill(Number(readFileSync("/run/installer", "utf8")), "SIGINT");';
    await host.write(
      `${PROJECT}/lib/agent.js`,
      `import { readFileSync } from 'node:fs'; ${interrupter} ${agentSource()}`,
    );
    const options = JSON.stringify({ name: 'shop', domain: 300, entry: `${PROJECT}/lib/agent.js` });
    const announce = "(await import('node:fs')).writeFileSync('/run/installer', String(process.pid));";
    const { stderr } = await call(host, `${announce} await pmda.installAgent(${options})`);
    expect(stderr).toContain('interrupted by SIGINT');
    expect(await snapshot(host)).toBe(before);
    expect(await host.processes()).not.toContain('agent.js');
  });

  test('an upgrade starts an agent that pmcd would not restart for a minute', async () => {
    const host = await hostWithProject();
    await host.write(`${PROJECT}/lib/agent.js`, agentSource('', 'process.exit(1)'));
    await install(host);
    // Each fetch ends the agent, and pmcd restarts it only the first time.
    await expect
      .poll(async () => (await host.attempt('pminfo -f shop.answer; sleep 1.5; pminfo shop.answer')).stderr)
      .toContain('Error');
    await host.write(`${PROJECT}/lib/agent.js`, agentSource('', '7'));
    expect(await install(host)).toMatchObject(succeeded);
    expect(await valuesOf(host, 'shop.answer')).toBe('7');
  });

  test('removal ends an agent that will not stop by itself', async () => {
    const host = await hostWithProject();
    await host.write(
      `${PROJECT}/lib/agent.js`,
      agentSource('onStop: () => new Promise(() => setInterval(() => {}, 1000))'),
    );
    await install(host);
    expect(await host.processes()).toContain('agent.js');
    await call(host, "await pmda.removeAgent({ name: 'shop' })");
    expect(await host.processes()).not.toContain('agent.js');
  });

  test('what would harm pmcd is refused, and nothing changes', async () => {
    const host = await hostWithProject();
    await host.write('/var/tmp/loose/agent.js', '');
    const before = await snapshot(host);
    for (const [options, message] of [
      [{ domain: 60 }, 'the linux agent already has domain 60'],
      [{ domain: 511 }, 'from 1 to 510'],
      [{ name: 'kernel' }, 'the linux agent already has metrics named kernel.*'],
      [{ name: 'pmcd', domain: 2 }, 'cannot work without'],
      [{ name: '../shop' }, 'cannot name an agent'],
      [{ args: ['a b'] }, 'cannot hold "a b"'],
      [{ entry: '/var/tmp/loose/agent.js' }, 'in no npm package'],
      [{ entry: '/var/tmp/absent.js' }, 'absent.js'],
      [{ user: 'nobdy' }, 'no user is named "nobdy"'],
      [{ domain: 60, usr: 'nobody' }, 'ignores the unknown option "usr"; did you mean "user"?'],
    ]) {
      const { status, stderr } = await install(host, options);
      expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(message) });
    }
    expect(await snapshot(host)).toBe(before);
    expect(await valuesOf(host, 'pmcd.sighups')).toBe('0');
  });
});
