import { describe, expect, test } from 'vitest';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { PCP_PIPE, snapshot, valuesOf } from './host.js';

const INSTALL = `${PCP_PIPE} install`;
const REMOVE = `${PCP_PIPE} remove`;
const ROOT = '"$PCP_VAR_DIR/pmns/root"';
const RELOAD = 'kill -HUP "$(cat "$PCP_RUN_DIR/pmcd.pid")"';
const signalAgent = (signal) =>
  `kill -${signal} $(grep -l "dist/agent/mai[n]" /proc/[0-9]*/cmdline 2>/dev/null | cut -d/ -f3)`;
const agentsOn = async (host) => (await host.processes()).match(/dist\/agent\/main/g)?.length ?? 0;

async function hostWithAgent() {
  const host = await throwawayHost();
  await host.write('$PCP_SYSCONF_DIR/pipe.conf.d/test.conf', 'greet nobody echo hello\n');
  await host.sh(INSTALL);
  return host;
}

describe.skipIf(!canMakeHosts)('Install and Remove in trouble', () => {
  test('both work with the agent killed, suspended or not ready', async () => {
    const host = await hostWithAgent();
    const states = {
      async killed() {
        await host.sh(signalAgent('KILL'));
        await expect.poll(() => agentsOn(host)).toBe(0);
      },
      suspended: () => host.sh(signalAgent('STOP')),
      async 'not ready'() {
        await host.sh(
          `sed -i '/^pipe/s/binary\\(.*\\)/binary notready\\1 -m 4m/' "$PCP_PMCDCONF_PATH"; ${RELOAD}`,
        );
        await expect
          .poll(async () => (await host.attempt('pminfo -f pmcd.pid')).stderr)
          .toContain('Try again');
      },
    };
    for (const [state, enter] of Object.entries(states)) {
      await enter();
      expect(await host.sh(`${INSTALL} >/dev/null; pcp pipe run greet`), state).toBe('hello\n');
      expect(await agentsOn(host), state).toBe(1);
      await enter();
      expect(await host.sh(REMOVE), state).toContain('Removed the pipe agent');
      expect(await agentsOn(host), state).toBe(0);
      if (state !== 'not ready') await host.sh(INSTALL);
    }
  });

  test('a namespace that pmcd cannot load is named as the cause, and once it is mended both work', async () => {
    const host = await hostWithAgent();
    const before = await snapshot(host);
    await host.sh(`cp ${ROOT} /run/root`);
    const expectRefusal = async (command, cause) => {
      const { status, stderr } = await host.attempt(command);
      expect(status).toBe(1);
      expect(stderr).toMatch(/pmcd cannot load its namespace, \S+\/pmns\/root\n/);
      expect(stderr).toMatch(cause);
      expect(stderr).not.toContain('stop it');
    };

    await host.sh(`rm ${ROOT}`);
    await expectRefusal(INSTALL, /No such file/);
    await host.sh(`install -m 600 /run/root ${ROOT}`);
    await expectRefusal(INSTALL, /Permission denied/);
    expect(await valuesOf(host, 'hinv.ncpu')).toMatch(/^\d+$/);

    await host.sh(`chmod 644 ${ROOT}; echo 'junk {' >>${ROOT}; ${RELOAD}`);
    await expect.poll(async () => (await host.attempt('pminfo pmcd.pid')).status).toBe(1);
    for (const command of [INSTALL, REMOVE]) await expectRefusal(command, /junk/);

    await host.sh(`cat /run/root >${ROOT}`);
    expect(await snapshot(host)).toBe(before);
    expect(await host.sh(`${INSTALL} >/dev/null; pcp pipe run greet`)).toBe('hello\n');
  });

  test.each([
    [
      'PMCD_ROOT_AGENT=0',
      'echo PMCD_ROOT_AGENT=0 >>"$PCP_SYSCONFIG_DIR/pmcd"',
      'runs with PMCD_ROOT_AGENT=0',
    ],
    ['no root agent', 'sed -i /^root/d "$PCP_PMCDCONF_PATH"', /started the pipe agent as uid \d+, not 0/],
  ])('with %s, Install fails rather than leave an agent that is not root', async (_, setUp, cause) => {
    const host = await throwawayHost({ pmcd: false });
    await host.sh(setUp);
    await host.startPmcd();
    const before = await snapshot(host);
    const { status, stderr } = await host.attempt(INSTALL);
    expect(stderr).toMatch(cause);
    expect(status).toBe(1);
    expect(await snapshot(host)).toBe(before);
    expect(await agentsOn(host)).toBe(0);
  });

  test('whichever step of an upgrade fails, the host is as it was and the old agent answers', async () => {
    const host = await hostWithAgent();
    const install = `node --import "$CHECKOUT/test/install/fixtures/fail-step.js" "$CHECKOUT/dist/cli/main.js" install`;
    // Without these, an upgrade also takes the steps of a first installation.
    const forget = 'rm -r "$PCP_PMDAS_DIR/pipe/pipe.conf" "$PCP_SYSCONF_DIR/pipe.conf.d"';
    await host.sh(
      `${forget}; STEPS_FILE=/run/steps ${install}; ${forget}; touch "$PCP_PMDAS_DIR/pipe/runtime/old"`,
    );
    const all = JSON.parse(await host.sh('cat /run/steps'));
    expect(all).toEqual(
      expect.arrayContaining(['renameSync pmcd.conf.new 2', 'kill SIGHUP 2', 'spawnSync pmnsmerge 1']),
    );

    const before = await snapshot(host);
    // The second link stands for all, and moving a file into place for writing its draft.
    const steps = all.filter((step) => !/ link [^2]|^writeFileSync (entry|\S+\.new) /.test(step));
    for (const step of steps) {
      const { status, stderr } = await host.attempt(`FAIL_STEP='${step}' ${install}`);
      expect(stderr).toContain(`injected failure of ${step}\n`);
      expect(stderr).toMatch(/The host is as it was\.\n$/);
      expect(status, step).toBe(1);
      expect(await snapshot(host), step).toBe(before);
      expect(await valuesOf(host, 'pipe.numclients'), step).toMatch(/^\d+$/);
      expect(await agentsOn(host), step).toBe(1);
    }
  }, 300_000);
});
