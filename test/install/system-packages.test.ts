import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { hasProgram, run } from '../support/programs.js';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { AS_NOBODY, pmvalLines, snapshot, valuesOf } from './host.js';

const CONFIG = '$PCP_SYSCONF_DIR/pipe.conf.d/test.yaml';
const COMMANDS = JSON.stringify({
  commands: {
    greet: { user: 'nobody', run: ['echo', 'hello'], allow: 'everyone' },
    shop: {
      user: 'nobody',
      follow: '/var/log/shop.log',
      from: 'start',
      metrics: { lines: { type: 'count' } },
    },
  },
});

// This machine's PCP and Node are known to one package manager at most, so neither checks what a package depends on.
const RPM = 'rpm --dbpath /var/tmp/rpmdb';
const MANAGERS = {
  deb: {
    install: 'dpkg --force-depends -i',
    remove: 'dpkg -r pcp-pipe',
    needs: (file) => `dpkg-deb -f ${file} Depends`,
    files: (file) => `dpkg-deb --fsys-tarfile ${file} | tar -t | sed -n 's|^\\.\\(.*[^/]\\)$|\\1|p'`,
    node: 'nodejs (>= 20.12)',
  },
  rpm: {
    install: `${RPM} --nodeps -U`,
    remove: `${RPM} -e pcp-pipe`,
    needs: (file) => `${RPM} -qpR ${file}`,
    files: (file) => `${RPM} -qpl ${file}`,
    node: 'nodejs >= 1:20.12',
  },
};

describe.skipIf(!canMakeHosts || !hasProgram('dpkg-deb') || !hasProgram('rpmbuild'))(
  'system packages',
  () => {
    let folder, plain, withNode;

    async function makePackages(...flags) {
      const script = [process.execPath, '--import', 'tsx', 'scripts/package.ts', '--out', folder, ...flags];
      const made = await run(['unshare', '--net', 'sh', '-c', 'umask 077; exec "$@"', 'sh', ...script], {
        cwd: PACKAGE_ROOT,
      });
      expect(made).toMatchObject({ status: 0, stderr: '' });
      return Object.fromEntries(
        made.stdout
          .trim()
          .split('\n')
          .map((path) => [path.split('.').at(-1), path]),
      );
    }

    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-test-'));
      [plain, withNode] = await Promise.all([makePackages(), makePackages('--with-node')]);
      return () => rmSync(folder, { recursive: true });
    }, 300_000);

    async function hostWithCommands(options) {
      const host = await throwawayHost({ ...options, keep: [folder] });
      await host.sh('test -e /usr/bin/node || ln -s "$(command -v node)" /usr/bin/node');
      await host.write(CONFIG, COMMANDS);
      return host;
    }

    describe.each(Object.entries(MANAGERS))('.%s', (kind, manager) => {
      test('it installs, upgrades to a bundled Node with flags and totals, and goes without the configuration', async () => {
        const host = await hostWithCommands();
        await host.write('$PCP_PMDAS_DIR/pipe/pipe.conf', '');
        await host.write('/var/log/shop.log', 'one\ntwo\n');
        const before = await snapshot(host);
        const pmcd = await valuesOf(host, 'pmcd.pid');

        expect(await host.sh(`${manager.install} ${plain[kind]}`)).toContain('Installed pcp-pipe');
        expect(await pmvalLines(host, 'greet')).toEqual(['hello']);
        await expect.poll(() => valuesOf(host, 'pipe.metrics.shop.lines')).toBe('2');
        expect(await host.sh('find /usr/lib/pcp-pipe ! -user root -o ! -type l -perm /022')).toBe('');

        // The log is gone, so only a saved total can reach 3.
        await host.sh(`rm /var/log/shop.log /usr/bin/node; sed -i '/^pipe/s/$/ -m 4m/' "$PCP_PMCDCONF_PATH"`);
        expect(await host.sh(`${manager.install} ${withNode[kind]}`)).toContain('Upgraded to pcp-pipe');
        expect(await host.processes()).toMatch(
          /^\/usr\/lib\/pcp-pipe\/node\/bin\/node .*agent\/main.js -d 128 -m 4m/m,
        );
        await host.write('/var/log/shop.log', 'three\n');
        await expect.poll(() => valuesOf(host, 'pipe.metrics.shop.lines')).toBe('3');
        expect(await host.sh(`${AS_NOBODY} pcp-pipe run greet; ${AS_NOBODY} pcp pipe list`)).toMatch(
          /^hello\n[^]*shop/,
        );

        await host.sh(manager.remove);
        expect(await host.processes()).not.toContain('pipe/runtime');
        expect(await snapshot(host)).toBe(before);
        expect(await host.sh(`cat "${CONFIG}"`)).toBe(COMMANDS);
        expect(await host.sh('find /usr/bin /usr/lib /usr/share/doc -maxdepth 1 -name pcp-pipe')).toBe('');
        expect(await valuesOf(host, 'pmcd.pid')).toBe(pmcd);
      });

      test('while pmcd is down it starts nothing, and works at the next boot', async () => {
        const host = await hostWithCommands({ pmcd: false });
        const install = `${manager.install} ${plain[kind]}`;
        expect(await host.sh(`${install}; ${manager.remove}; ${install}`)).toContain(
          'the agent will start with it',
        );
        expect(await host.processes()).not.toMatch(/pmcd|pmda|node/);
        await host.startPmcd();
        // The agent greets pmcd before it has read its configuration.
        await expect.poll(() => pmvalLines(host, 'greet')).toEqual(['hello']);
        expect(await valuesOf(host, 'hinv.ncpu')).toMatch(/^\d+$/);
      });

      test('it needs pcp, and Node unless it has one, and holds only its own paths and what runs', async () => {
        const host = await hostWithCommands({ pmcd: false });
        const needs = async (file) => (await host.sh(manager.needs(file))).split(/, |\n/);
        expect(await needs(plain[kind])).toEqual(expect.arrayContaining(['pcp', manager.node]));
        expect((await needs(withNode[kind])).filter((name) => /pcp|node/.test(name))).toEqual(['pcp']);

        const files = (await host.sh(manager.files(plain[kind]))).trim().split('\n');
        expect(files).toContain('/usr/bin/pcp-pipe');
        expect(files.filter((path) => !/^\/usr\/(bin|lib|share\/doc)\/pcp-pipe(\/|$)/.test(path))).toEqual(
          [],
        );
        expect(files.filter((path) => /\.(ts|map|cc)$|\/test\//.test(path))).toEqual([]);
      });
    });

    test('every dependency still loads from what is shipped', async () => {
      const host = await hostWithCommands({ pmcd: false });
      const load = `
      const { dependencies } = JSON.parse(fs.readFileSync('package.json'));
      Promise.all(Object.keys(dependencies).map((name) => import(name).then(() => console.log(name))));`;
      const names = await host.sh(
        `dpkg-deb -x ${plain.deb} /var/tmp/x; cd /var/tmp/x/usr/lib/pcp-pipe/package; node -e "${load}"`,
      );
      expect(names).toContain('koffi\n');
    });

    test("a bad configuration fails an upgrade and leaves the agent running; an image is built beside the host's pmcd", async () => {
      const host = await hostWithCommands();
      const install = `${MANAGERS.deb.install} ${plain.deb}`;
      // The image shares this host's files and processes, but not its root folder or pmcd's socket.
      const inImage = `
      mkdir /run/image; cd /run/image; mkdir run; mkdir -m 1777 tmp; cp -P /bin /sbin /lib* . 2>/dev/null || true
      for name in usr etc var proc dev ${folder}; do mkdir -p ./$name; mount --rbind /$name ./$name; done
      chroot . ${install}`;
      expect(await host.sh(inImage)).toContain('the agent will start with it');
      expect(await valuesOf(host, 'pmcd.sighups')).toBe('0');
      await host.startPmcd();

      await host.write('$PCP_SYSCONF_DIR/pipe.conf.d/bad.yaml', 'commands: [');
      expect(await host.attempt(install)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('bad.yaml:1'),
      });
      await expect.poll(() => pmvalLines(host, 'greet')).toEqual(['hello']);
      expect(
        await host.sh(
          'rm "$PCP_SYSCONF_DIR/pipe.conf.d/bad.yaml"; dpkg --force-depends --configure pcp-pipe',
        ),
      ).toContain('Upgraded');
    });
  },
);
