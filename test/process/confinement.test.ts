import { chmodSync, copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { startPipeHost } from '../../scripts/pipe-host.js';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { clientOf } from '../support/pipe-client.js';
import { CLI, isRoot, pcpPipe, run } from '../support/programs.js';

const CAPABILITY_LINES = "run: [grep, -E, '^(CapPrm|CapEff|NoNewPrivs)', /proc/self/status]";
const SPIN = 'while :; do :; done';

const COMMANDS = (folder) => `commands:
  raw: { user: nobody, capabilities: [net_raw], limits: { memory: 512m, cpu: 30s, nice: 19 }, ${CAPABILITY_LINES} }
  bare_root: { user: root, capabilities: [], ${CAPABILITY_LINES} }
  always: { user: nobody, capabilities: [kill], start: always, run: [sleep, 600] }
  setuid: { user: nobody, run: [${folder}/id, -u] }
  no_setuid: { user: nobody, capabilities: [], run: [${folder}/id, -u] }
  limited:
    user: nobody
    limits: { memory: 64m, cpu: 1m, nice: -3 }
    run: ulimit -d; ulimit -St; nice; ulimit -d unlimited 2>/dev/null || echo held
  within: { user: nobody, limits: { memory: 16m }, run: [dd, if=/dev/zero, of=/dev/null, bs=4M, count=1] }
  beyond: { user: nobody, limits: { memory: 16m }, run: [dd, if=/dev/zero, of=/dev/null, bs=32M, count=1] }
  spins: { user: nobody, limits: { cpu: 1s }, run: '${SPIN}' }
  child_spins: { user: nobody, limits: { cpu: 1s }, run: 'sh -c "${SPIN}"; exit $?' }
  ignores: { user: nobody, limits: { cpu: 1s }, run: 'trap "" XCPU; ${SPIN}' }
  pretends: { user: nobody, limits: { cpu: 1s }, run: exit 152 }
  killed: { user: nobody, limits: { cpu: 1s }, run: kill -9 $$ }
`;

/** The state, status and message of a run, with what it printed. */
async function outcome(host, name) {
  const client = await clientOf(host);
  const output = await client.run(name).then(
    ({ bytes }) => bytes.toString(),
    () => '',
  );
  const values = ['state', 'status', 'message'].map((key) => client.value(`run.${key}`, name));
  const [state, status, message] = [await values[0], await values[1], await values[2]];
  return { output, state, status, message };
}

describe.skipIf(!isRoot)('capabilities and limits', () => {
  let host;
  beforeAll(async () => {
    const folder = makeHostFolder(true);
    copyFileSync('/usr/bin/id', join(folder, 'id'));
    chmodSync(join(folder, 'id'), 0o4755);
    host = await startPipeHost({ folder, files: { 'a.yaml': COMMANDS(folder) } });
    return () => host.stop();
  });

  test.each([
    ['raw', '0000000000002000'],
    ['bare_root', '0000000000000000'],
  ])('%s has exactly its capabilities', async (name, mask) => {
    expect((await outcome(host, name)).output).toBe(`CapPrm:\t${mask}\nCapEff:\t${mask}\nNoNewPrivs:\t1\n`);
  });

  test('a setuid program gives nothing once capabilities are named', async ({ skip }) => {
    skip((await outcome(host, 'setuid')).output !== '0\n', 'the temporary folder is mounted nosuid');
    expect((await outcome(host, 'no_setuid')).output).toBe('65534\n');
  });

  test('limits hold, and the command cannot lift them', async () => {
    expect((await outcome(host, 'limited')).output).toBe('65536\n60\n-3\nheld\n');
    expect(await outcome(host, 'within')).toMatchObject({ status: 0 });
    expect(await outcome(host, 'beyond')).toMatchObject({
      status: 1,
      output: expect.stringContaining('memory exhausted'),
    });
  });

  test('a run that the CPU limit ends says so, whichever process met it and whichever signal came', async () => {
    const outcomes = await Promise.all(
      ['spins', 'child_spins', 'ignores'].map((name) => outcome(host, name)),
    );
    const ending = { state: 'signalled', status: 152, message: 'the command reached its CPU limit of 1s' };
    expect(outcomes).toMatchObject([ending, ending, ending]);
  });

  test('run prints that reason, and exits 152', async () => {
    const stderr = expect.stringContaining('the command reached its CPU limit of 1s');
    expect(await pcpPipe(['run', '-h', host.host, 'spins'])).toMatchObject({ status: 152, stderr });
  });

  test('the same statuses for other reasons are not blamed on the limit', async () => {
    expect(await outcome(host, 'pretends')).toMatchObject({ state: 'exited', status: 152 });
    expect(await outcome(host, 'killed')).toMatchObject({
      status: 137,
      message: 'the command was killed by SIGKILL',
    });
  });

  test('list, check and the audit log show them', async () => {
    const shown = { capabilities: ['net_raw'], limits: { memory: 512 << 20, cpu: 30, nice: 19 } };
    const [list, listJson, check, checkJson] = await Promise.all(
      [
        ['list', '-h', host.host],
        ['check', '-c', host.configFolder],
      ].flatMap((words) => [pcpPipe(words), pcpPipe([...words, '--json'])]),
    );
    expect(list.stdout).toMatch(/raw .*capabilities: net_raw.*\n.*memory: 512m.*\n.*cpu: 30s.*\n.*nice: 19/);
    expect(list.stdout).toMatch(/bare_root .*capabilities: none/);
    expect(check.stdout).toMatch(
      /raw \(as nobody\): +user root \[capabilities: net_raw, memory: 512m, cpu: 30s, nice: 19\]\n/,
    );
    expect(JSON.parse(listJson.stdout).find(({ name }) => name === 'raw')).toMatchObject(shown);
    expect(JSON.parse(checkJson.stdout).commands[0]).toMatchObject(shown);

    await outcome(host, 'raw');
    const logged = (name, event) => host.log().find((line) => line.command === name && line.event === event);
    expect([logged('raw', 'start'), logged('raw', 'end')]).toMatchObject([shown, shown]);
    await expect.poll(() => logged('always', 'start')).toMatchObject({ capabilities: ['kill'] });
  });
});

describe.skipIf(!isRoot)('an agent that is itself confined', () => {
  const WITHHELD = ['setpriv', '--bounding-set=-net_raw,-sys_nice,-sys_resource,-chown,-setpcap'];
  const REFUSALS = {
    'capabilities: [net_raw]': 'it needs the capability net_raw, which the agent does not have',
    'limits: { nice: -20 }': 'its nice of -20 could not be applied',
    'limits: { cpu: 1d }': 'its CPU limit could not be applied',
    'limits: { memory: 1t }': 'its memory limit could not be applied',
    'capabilities: []': "root's capabilities cannot be taken away, as the agent may not use setpcap",
  };
  let host;
  beforeAll(async () => {
    const folder = makeHostFolder(true);
    const refused = Object.keys(REFUSALS).map(
      (keys, n) => `  c${n}: { user: root, ${keys}, run: [touch, ${folder}/ran] }`,
    );
    const files = {
      'a.yaml': [
        'commands:',
        ...refused,
        `  kill: { user: nobody, capabilities: [kill], ${CAPABILITY_LINES} }`,
      ].join('\n'),
      'b.conf': 'plain nobody id -un',
    };
    host = await startPipeHost({
      folder,
      files,
      wrapper: WITHHELD,
      prelude: 'ulimit -t 3600; ulimit -d 16000000',
    });
    return () => host.stop();
  });

  test.each(Object.entries(REFUSALS))('runs nothing for %s', async (keys, reason) => {
    const name = `c${Object.keys(REFUSALS).indexOf(keys)}`;
    const message = `the command could not start: ${reason}`;
    expect(await outcome(host, name)).toMatchObject({ state: 'failed', status: 125, message });
    expect(existsSync(join(host.folder, 'ran'))).toBe(false);
  });

  test('runs a command though it may not give it its pipes', async () => {
    expect(await outcome(host, 'plain')).toMatchObject({ status: 0, output: 'nobody\n' });
  });

  test('needs no setpcap to confine another user', async () => {
    expect((await outcome(host, 'kill')).output).toContain('CapEff:\t0000000000000020\nNoNewPrivs:\t1\n');
  });

  test('check warns of the capability that is withheld', async () => {
    const { stdout } = await run([...WITHHELD, process.execPath, CLI, 'check', '-c', host.configFolder]);
    expect(stdout).toContain('a.yaml:2: warning: this host does not have the capability net_raw');
  });
});
