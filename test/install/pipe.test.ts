import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pcpSetting } from '../../src/os/pcp-conf.js';
import { hasProgram } from '../support/programs.js';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { AS_NOBODY, PCP_PIPE, pmvalLines, snapshot, valuesOf } from './host.js';

const INSTALL = `${PCP_PIPE} install`;
const REMOVE = `${PCP_PIPE} remove`;
const CONFIG = '$PCP_SYSCONF_DIR/pipe.conf.d/test.conf';
const GREET = 'greet nobody echo hello $1 $2\n';
const hasStockAgent = existsSync(`${pcpSetting('PCP_PMDAS_DIR')}/pipe/domain.h`);

async function hostWith(config, options) {
  const host = await throwawayHost(options);
  await host.write(CONFIG, config);
  return host;
}

const pipeLine = async (host) =>
  (await host.sh('grep "^pipe" "$PCP_PMCDCONF_PATH" || true')).trim().split(/\s+/).slice(4).join(' ');

describe.skipIf(!canMakeHosts)('Install and Remove', () => {
  test('whatever the umask, pmval and pcp pipe then work for every user', async () => {
    const host = await hostWith(`${GREET}secret root id\n[access]\nallow user root : secret\n`);
    const report = await host.sh(`umask 077; "$CHECKOUT/Install"`);
    expect(report).toMatch(/greet \(as nobody\): +everyone/);
    expect(report).toMatch(/secret \(as root\): +user root/);
    expect(await pipeLine(host)).toMatch(/\/pmdapipe -d 128$/);
    expect(await pmvalLines(host, 'greet', '5 sda')).toEqual(['hello 5 sda']);
    expect(await host.sh(`${AS_NOBODY} pcp pipe run greet a b`)).toBe('hello a b\n');
    expect((await host.attempt(`${AS_NOBODY} pcp pipe run secret`)).status).toBe(125);

    await host.sh(`umask 000; ${INSTALL}`);
    expect(
      await host.sh(
        'find "$PCP_PMDAS_DIR/pipe" "$PCP_PMCDCONF_PATH" "$PCP_VAR_DIR/pmns" ! -type l -perm /022',
      ),
    ).toBe('');
    await host.startPmcd();
    expect(await pmvalLines(host, 'greet', 'again x')).toEqual(['hello again x']);
  });

  test('Remove ends every process, keeps the configuration, and leaves nothing else', async () => {
    const sleepers = {
      plain: 'sleep 9001',
      pipeline: 'sleep 9002 | cat',
      background: 'sleep 9003 & sleep 9004 & wait',
      stubborn: "trap '' TERM; sleep 9005",
    };
    const host = await hostWith(
      Object.entries(sleepers)
        .map(([name, text]) => `${name} nobody ${text}\n`)
        .join(''),
    );
    await host.write('$PCP_PMDAS_DIR/pipe/pipe.conf', GREET);
    const before = await snapshot(host);
    await host.sh(INSTALL);
    await host.sh(
      `for name in ${Object.keys(sleepers).join(' ')}; do pmval -i $name -x '' pipe.firehose >/dev/null 2>&1 & done`,
    );
    await expect.poll(async () => (await host.processes()).match(/^sleep 900\d/gm)).toHaveLength(5);

    await host.sh('"$CHECKOUT/Remove"');
    expect(await host.processes()).not.toMatch(/sleep 900|runtime/);
    expect((await host.attempt('pminfo pipe')).stderr).toContain('Unknown metric name');
    expect(await host.sh('cat "$PCP_PMDAS_DIR/pipe/pipe.conf"')).toBe(GREET);
    expect(await snapshot(host)).toBe(before);
    expect(await host.sh(REMOVE)).toBe('pcp-pipe is not installed.\n');
  });

  test('a bad configuration fails before pmcd is touched', async () => {
    const host = await hostWith(`${GREET}[access]\nallow user\n`);
    const before = await snapshot(host);
    expect(await host.attempt(INSTALL)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('test.conf:3:'),
    });
    expect(await snapshot(host)).toBe(before);
    expect(await valuesOf(host, 'pmcd.sighups')).toBe('0');
  });

  test('a second Install restarts the agent, with its ids and totals', async () => {
    const host = await hostWith(`zebra nobody true\n${GREET}`);
    await host.write('/var/log/shop.log', 'one\ntwo\n');
    const shop = {
      user: 'nobody',
      follow: '/var/log/shop.log',
      from: 'start',
      metrics: { lines: { type: 'count' } },
    };
    await host.write('$PCP_SYSCONF_DIR/pipe.conf.d/shop.yaml', JSON.stringify({ commands: { shop } }));
    await host.sh(INSTALL);
    await expect.poll(() => valuesOf(host, 'pipe.metrics.shop.lines')).toBe('2');
    const ids = () =>
      host.sh('pminfo -m pipe.metrics.shop; pminfo -f pipe.commands | grep -E "zebra|greet|shop"');
    const agentPid = () => host.sh('grep -l "dist/agent/mai[n]" /proc/[0-9]*/cmdline || true');
    const [idsBefore, pidBefore] = [await ids(), await agentPid()];

    // The log is emptied, so only a saved total can reach 3.
    await host.sh('rm /var/log/shop.log');
    await host.write(CONFIG, `aardvark nobody true\n${GREET}zebra nobody true\n`);
    expect(await host.sh(INSTALL)).toContain('Upgraded');
    await host.write('/var/log/shop.log', 'three\n');
    await expect.poll(() => valuesOf(host, 'pipe.metrics.shop.lines')).toBe('3');
    expect((await ids()).split('\n').sort()).toEqual(idsBefore.split('\n').sort());
    expect(await agentPid()).not.toBe(pidBefore);

    await host.sh(`${REMOVE}; ${INSTALL}`);
    await expect.poll(() => valuesOf(host, 'pipe.metrics.shop.lines')).toBe('3');
  });

  test('Install starts a pmcd that is down, and Remove does not need one', async () => {
    const host = await hostWith(GREET, { pmcd: false });
    expect(await host.sh(`umask 077; ${INSTALL}`)).toContain('pmcd was not running');
    expect(await host.sh(`${AS_NOBODY} pcp pipe run greet a b`)).toBe('hello a b\n');
    await host.sh(`"$PCP_RC_DIR/pmcd" stop; ${REMOVE}`);
    expect(await host.processes()).not.toContain('bin/pmcd');
    await host.startPmcd();
    expect(await pipeLine(host)).toBe('');
    expect((await host.attempt('pminfo pipe')).stderr).toContain('Unknown metric name');
  });

  test('a pmcd that listens elsewhere is not taken for down, since starting one would kill it', async () => {
    const host = await hostWith(GREET);
    const pid = await valuesOf(host, 'pmcd.pid');
    const outcome = await host.attempt(`PMCD_SOCKET=/run/absent ${INSTALL}`);
    expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining(`Process ${pid} is a pmcd`) });
    expect(await valuesOf(host, 'pmcd.pid')).toBe(pid);
  });

  test('where their names are free, Install and Remove stand in the agent folder and work from there', async () => {
    const host = await hostWith(GREET);
    await host.sh('rm -rf "$PCP_PMDAS_DIR/pipe"');
    expect(await host.sh(INSTALL)).not.toContain('stock');
    const inFolder = (script) => host.sh(`cd "$PCP_PMDAS_DIR/pipe"; ${script}`);
    expect(await inFolder('LC_ALL=C ls -L')).toBe('Install\nRemove\nhelp\npipe.conf\npmdapipe\nruntime\n');
    await inFolder('./pmdapipe -C; grep -q "^@ pipe.firehose" help; ./Install');
    expect(await pmvalLines(host, 'greet', 'a b')).toEqual(['hello a b']);
    expect(await inFolder('./Remove >/dev/null; ls')).toBe('pipe.conf\n');
  });

  test('a Node that a user could replace is copied, also by an upgrade that runs on the copy', async () => {
    const host = await hostWith(GREET);
    await host.sh(`
      node=$(readlink -f "$(command -v node)")
      mkdir -p /var/tmp/nvm/bin; cp "$node" /var/tmp/nvm/bin; ln -s "\${node%/*}/../lib" /var/tmp/nvm/lib
      chown -R nobody /var/tmp/nvm
      PATH=/var/tmp/nvm/bin:$PATH ${INSTALL}
      rm -r /var/tmp/nvm
      pcp pipe install`);
    expect(await host.processes()).toMatch(/runtime\/node\/bin\/node .*agent\/main/);
    expect(await host.sh('find "$PCP_PMDAS_DIR/pipe" ! -user root')).toBe('');
    expect(await host.sh(`${AS_NOBODY} pcp pipe run greet a b`)).toBe('hello a b\n');
  });

  test('without root, both say what to do', async () => {
    const host = await hostWith(GREET);
    await host.sh(INSTALL);
    for (const action of ['install', 'remove']) {
      const outcome = await host.attempt(`${AS_NOBODY} pcp pipe ${action}`);
      expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('again with sudo') });
    }
  });

  test('a machine that is not 64-bit is refused', async () => {
    const host = await hostWith(GREET, { pmcd: false });
    const pretend = `data:text/javascript,Object.defineProperty(process,'arch',{value:'arm'})`;
    expect(
      await host.attempt(`node --import "${pretend}" "$CHECKOUT/dist/cli/main.js" install`),
    ).toMatchObject({
      status: 1,
      stderr: 'pcp-pipe: the agent needs a 64-bit machine and a 64-bit Node, but this Node is for arm\n',
    });
  });

  describe('the short name', () => {
    const LINK = '/usr/local/bin/pcp-pipe';
    const ROOTS_ALONE = 'chown root /usr/local /usr/local/bin; chmod 755 /usr/local /usr/local/bin';
    const linkOn = (host) => host.sh(`readlink ${LINK} || true`);

    test('works for every user, lasts through an upgrade, and goes with Remove', async () => {
      const host = await hostWith(GREET);
      await host.sh(`${ROOTS_ALONE}; rm -f /usr/bin/pcp-pipe; ${INSTALL}; pcp pipe install`);
      expect(await host.sh(`${AS_NOBODY} ${LINK} run greet a b`)).toBe('hello a b\n');
      await host.sh('pcp-pipe remove');
      expect(await linkOn(host)).toBe('');
    });

    test.each(['/usr/local/bin', '/usr/bin'])("is left to npm's link in %s", async (folder) => {
      const host = await hostWith(GREET);
      await host.sh(`${ROOTS_ALONE}; ln -sf "$CHECKOUT/dist/cli/main.js" ${folder}/pcp-pipe`);
      const before = await linkOn(host);
      await host.sh(`node ${folder}/pcp-pipe install`);
      expect(await linkOn(host)).toBe(before);
      await host.sh(`${REMOVE}; test -L ${folder}/pcp-pipe`);
    });

    test.each([
      ['in a folder that others can write', 'chmod g+w /usr/local/bin'],
      ['for another $PCP_CONF', 'cp /etc/pcp.conf /etc/mine.conf; export PCP_CONF=/etc/mine.conf'],
      ['with $PCP_DIR', 'export PCP_DIR=/'],
    ])('is not linked %s', async (_when, setUp) => {
      const host = await hostWith(GREET);
      await host.sh(`${ROOTS_ALONE}; ${setUp}; ${INSTALL}`);
      expect(await linkOn(host)).toBe('');
    });
  });

  test('pmlogconf then has pmlogger record the metrics', async () => {
    const host = await hostWith(GREET);
    await host.sh(INSTALL);
    const config = await host.sh(
      '"$PCP_BINADM_DIR/pmlogconf" -c -q /var/tmp/logger.config >/dev/null 2>&1; cat /var/tmp/logger.config',
    );
    expect(config).toMatch(/^\s+pipe\.command/m);
  });

  test.skipIf(!hasProgram('man'))('man finds both pages', async () => {
    const host = await hostWith(GREET);
    await host.sh(`mkdir -p "$PCP_MAN_DIR/man1"; ${INSTALL}`);
    const paths = await host.sh(`${AS_NOBODY} man -w pcp-pipe pcp-pipe-agent`);
    expect(paths).toMatch(/pcp-pipe\.1\n.*pcp-pipe-agent\.1\n/);
  });

  describe.skipIf(!hasStockAgent)('over the stock agent', () => {
    async function hostWithStock() {
      const host = await hostWith('unused nobody true\n');
      await host.write('$PCP_SYSCONF_DIR/mine#1.conf', `${GREET}nap nobody sleep 9001\n`);
      await host.write('$PCP_PMDAS_DIR/pipe/pipe.conf', 'first nobody true\n');
      await host.sh(`
        cd "$PCP_PMDAS_DIR/pipe"; ./Install </dev/null
        sed -i "/^pipe/s|\\$| -c \\"$PCP_SYSCONF_DIR/mine#1.conf\\" -m 4m|" "$PCP_PMCDCONF_PATH"
        kill -HUP "$(cat "$PCP_RUN_DIR/pmcd.pid")"`);
      await expect
        .poll(async () => (await host.attempt('pminfo -f pipe.commands')).stdout)
        .toContain('greet');
      return host;
    }

    test("it takes over with the operator's flags, and Remove leaves the package's files as they were", async () => {
      const host = await hostWithStock();
      const stockFiles = () => host.sh('cd "$PCP_PMDAS_DIR/pipe"; stat -c "%N %a %U" *; cksum *');
      const filesBefore = await stockFiles();
      await host.sh("pmval -i nap -x '' pipe.firehose >/dev/null 2>&1 &");
      await expect.poll(host.processes).toMatch(/^sleep 9001/m);
      await host.sh(`sed -i 's/-m 4m/--maxmem=4m/' "$PCP_PMCDCONF_PATH"`);
      const report = await host.sh(INSTALL);
      expect(report).toContain('still mean the stock agent: Install, Remove, pmdapipe, help');
      expect(report).toContain('greet (as nobody)');
      expect(await pipeLine(host)).toMatch(/runtime\/pmdapipe -d 128 -c \S+mine\\#1.conf --maxmem=4m$/);
      expect(await host.processes()).not.toMatch(/pmdas\/pipe\/pmdapipe|^sleep 9001/m);
      expect(await host.sh('pcp pipe run greet a b')).toBe('hello a b\n');

      expect(await host.sh(REMOVE)).toContain('To go back to the stock agent');
      expect((await host.attempt('pminfo pipe')).stderr).toContain('Unknown metric name');
      expect(await host.processes()).not.toMatch(/pmdapipe|runtime/);
      expect(await stockFiles()).toBe(filesBefore);

      await host.sh('cd "$PCP_PMDAS_DIR/pipe"; ./Install </dev/null');
      expect(await host.sh(REMOVE)).toContain('still runs the stock pipe agent');
      expect(await host.sh('pminfo -f pipe.commands')).toContain('first');
    });

    test('if ours does not start, the stock agent runs again', async () => {
      const host = await hostWithStock();
      await host.sh(`
        mkdir /var/tmp/broken; cd "$CHECKOUT"
        cp -r package.json dist pmdas pipe.conf /var/tmp/broken; ln -s "$CHECKOUT/node_modules" /var/tmp/broken
        echo 'throw new Error("a bad " + "build")' >/var/tmp/broken/dist/agent/main.js`);
      const before = await snapshot(host);
      const { status, stderr } = await host.attempt('node /var/tmp/broken/dist/cli/main.js install');
      expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('a bad build') });
      expect(await snapshot(host)).toBe(before);
      expect(await host.sh('pminfo -f pipe.commands')).toContain('greet');
    });
  });
});
