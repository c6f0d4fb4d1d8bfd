import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startPipeHost } from '../../scripts/pipe-host.js';
import { classic, clientOf, hostForTest, linesOf, pmval } from '../support/pipe-client.js';
import { descriptorCount } from '../support/processes.js';
import { run, start } from '../support/programs.js';

const [POINT, START, END] = [1, 2, 4];
const LINE_78 = '%078.0f';
const printed = async (text) => (await run(['sh', '-c', text])).bytes;

function expectWhole(output, expected) {
  expect(output.bytes.length).toBe(expected.length);
  expect(output.bytes.equals(expected)).toBe(true);
  const marks = output.flags.filter((flags) => flags !== POINT);
  expect(marks).toEqual(output.flags.length === 1 ? [START | END] : [START, END]);
  expect([output.flags[0] & START, output.flags.at(-1) & END, output.missed]).toEqual([START, END, 0]);
}

describe('bytes arrive as the shell prints them', () => {
  const same = {
    no_final_newline: "printf 'one\\ntwo'",
    two_halves: "printf 'first '; sleep 0.1; printf 'second\\n'",
    split_utf8: "printf 'caf\\303'; sleep 0.1; printf '\\251\\n'",
    split_crlf: "printf 'a\\r'; sleep 0.1; printf '\\nb\\r\\n'",
    latin1: "printf 'caf\\351 \\377\\212\\n'",
    blank_lines: "printf '\\n\\na\\n\\n'",
    formats: "echo '%s %n'",
    background_child: '(sleep 0.2; echo late) & echo early',
    dev_stdout: 'echo reopened >/dev/stdout',
    reads_stdin: 'cat; echo after',
    trickle_then_burst: 'for i in `seq 300`; do /bin/echo $i; done; seq 200000; /bin/echo last',
    much_stderr: 'head -c 3000000 /dev/zero >&2; echo done',
  };
  const others = {
    nul: "printf 'a\\0b\\0\\n'",
    long: 'printf "%0$1d\\nnext\\n" 7',
    endless: "tr '\\0' x </dev/zero",
    closes_stdout: 'echo bye; exec >&- 2>&-; read go <fifo; exit 3',
  };
  let host;
  beforeAll(async () => {
    host = await startPipeHost({ files: { 'a.conf': classic({ ...same, ...others }) } });
  });
  afterAll(() => host.stop());

  test.each(Object.keys(same))('%s', async (name) => {
    const client = await clientOf(host);
    expectWhole(await client.run(name), await printed(`{ ${same[name]}; } | cat`));
  });

  test('a NUL becomes two characters, and counts as one', async () => {
    const client = await clientOf(host);
    expectWhole(await client.run('nul'), Buffer.from('a\\0b\\0\n'));
    expect(await client.value('queue.bytes', 'nul')).toBe(5);
  });

  test.each([
    [200_000, 2],
    [262_144, 2],
    [262_145, 3],
    [600_000, 4],
  ])('a line of %i bytes and a short one make %i records', async (length, records) => {
    const client = await clientOf(host);
    const splitBefore = await client.value('command.split', 'long');
    await client.start('long', String(length));
    await expect.poll(() => client.value('run.state', 'long')).toBe('exited');
    const output = await client.drain('long');
    expectWhole(output, Buffer.from(`${'7'.padStart(length, '0')}\nnext\n`));
    expect(output.flags).toHaveLength(records);
    expect(await client.value('command.split', 'long')).toBe(splitBefore + Number(records > 2));
    expect(await client.value('queue.count', 'long')).toBe(2);
    expect(await client.value('queue.bytes', 'long')).toBe(length + 6);
  });

  test('endless output with no newline flows in partial records', async () => {
    const client = await clientOf(host);
    await client.start('endless');
    const records = [];
    await expect.poll(async () => records.push(...(await client.events('endless')))).toBeGreaterThan(20);
    for (const { parameters } of records) {
      expect(parameters[0].value.equals(Buffer.alloc(262_144, 'x'))).toBe(true);
      expect(parameters[1].value).toBe(1);
    }
  });

  test('a command that closes its outputs is still running, and is no longer read', async () => {
    await run(['mkfifo', join(host.folder, 'fifo')]);
    const client = await clientOf(host);
    const idle = descriptorCount(host.agentPid());
    await client.start('closes_stdout');
    await expect.poll(() => client.value('queue.count', 'closes_stdout')).toBe(1);
    // With both pipes closed there is nothing to spin on. One descriptor remains, for the start report.
    await expect.poll(() => descriptorCount(host.agentPid())).toBeLessThanOrEqual(idle + 1);
    expect(await client.value('run.state', 'closes_stdout')).toBe('running');
    writeFileSync(join(host.folder, 'fifo'), 'go\n');
    expectWhole(await client.drain('closes_stdout'), Buffer.from('bye\n'));
    expect(await client.value('run.status', 'closes_stdout')).toBe(3);
  });

  test('pmval shows a long line whole', async () => {
    expect((await pmval(host, 'long', '200000')).stdout).toContain(
      `pipe.line "${'7'.padStart(200_000, '0')}"`,
    );
  });
});

describe('under load', () => {
  const files = {
    'a.conf': classic({
      wide: `seq -f ${LINE_78} $1`,
      narrow: 'seq $1',
      // One write fills its queue. Smaller ones could first make its pipe grow, which comes out of the same memory.
      flood: 'yes | dd bs=64k iflag=fullblock',
      long: 'printf "%0$1d\\n" 7',
      blank: "yes '' | head -$1",
    }),
  };

  test.each([
    ['wide', `seq -f ${LINE_78}`, 2_000_000, []],
    ['narrow', 'seq', 3_000_000, []],
    ['wide', `seq -f ${LINE_78}`, 50_000, ['-m', '4096']],
    ['narrow', 'seq', 200_000, ['-m', '4096']],
  ])('%s (%s) %i lines %j', async (name, text, count, flags) => {
    const client = await clientOf(await hostForTest({ files, flags }));
    expectWhole(await client.run(name, String(count)), await printed(`${text} ${count}`));
    expect(await client.value('queue.count', name)).toBe(count);
    expect(await client.value('command.lines', name)).toBe(count);
  });

  test('a line over what -m can hold arrives in pieces', async () => {
    const client = await clientOf(await hostForTest({ files, flags: ['-m', '4096'] }));
    const output = await client.run('long', '10000');
    expectWhole(output, await printed('printf "%010000d\\n" 7'));
    expect(output.flags.length).toBeGreaterThanOrEqual(3);
  });

  test('a client that waits a second and then fetches slowly loses nothing', async () => {
    const client = await clientOf(await hostForTest({ files }));
    await client.start('narrow', '400000');
    await delay(1000);
    expect(await client.value('run.state', 'narrow')).toBe('running');
    expectWhole(await client.drain('narrow', 100), await printed('seq 400000'));
  });

  test('a queue larger than one value can be comes in several, which pmval accepts', async () => {
    const host = await hostForTest({ files, flags: ['-m', '256m'] });
    const client = await clientOf(host);
    await client.start('long', '20000000');
    await expect.poll(() => client.value('run.state', 'long')).toBe('exited');
    expect(await client.value('queue.memused', 'long')).toBeGreaterThan(2 ** 24);
    expect((await client.eventArray('long')).length).toBeLessThan(5 * 2 ** 20);
    expect(linesOf(await pmval(host, 'long', '20000000')).join('')).toHaveLength(20_000_000);
  });

  test('pmval gets every line of a burst, in arrays that it can unpack quickly', async () => {
    const result = await pmval(await hostForTest({ files }), 'blank', '50000');
    expect([linesOf(result).length, result.status]).toEqual([50_000, 0]);
    const sizes = [...result.stdout.matchAll(/(\d+) event records/g)].map(([, count]) => Number(count));
    expect(Math.max(...sizes)).toBeLessThan(11_000);
  });

  test.each([
    [4, 2 ** 21],
    [40, 2 ** 21],
    [4, 4096],
  ])('%i stalled clients starve nobody, and queues stay within -m %i', async (count, memory) => {
    const host = await hostForTest({ files, flags: ['-m', String(memory)] });
    const stalled = await Promise.all(Array.from({ length: count }, () => clientOf(host)));
    for (const client of stalled) {
      await client.start('flood');
      await expect.poll(() => client.value('queue.count', 'flood')).toBeGreaterThan(0);
    }
    const client = await clientOf(host);
    expectWhole(await client.run('narrow', '200000'), await printed('seq 200000'));
    expectWhole(await client.run('long', '200000'), await printed('printf "%0200000d\\n" 7'));
    const held = await Promise.all(stalled.map((one) => one.value('queue.memused', 'flood')));
    expect(held[0]).toBeGreaterThan(memory / 4);
    expect(held.reduce((sum, bytes) => sum + bytes)).toBeLessThanOrEqual(memory);
  });

  test('a run that waits past the stall limit is stopped, says so, and keeps what it printed', async () => {
    const host = await hostForTest({ files, flags: ['--stall-limit', '300ms'] });
    const client = await clientOf(host);
    await client.start('narrow', '100000000');
    await expect.poll(() => client.value('run.state', 'narrow')).toBe('stalled');
    expect(host.log().at(-1)).toMatchObject({ event: 'end', state: 'stalled' });
    expect(await client.value('run.message', 'narrow')).toContain('fetched nothing for 300ms');
    const output = await client.drain('narrow');
    expect(output.bytes.length).toBeGreaterThan(100_000);
    expectWhole(output, (await printed('seq 1000000')).subarray(0, output.bytes.length));
  });

  test('200 clients at once each get their whole output', async () => {
    const host = await hostForTest({
      files: { 'a.conf': classic({ own: 'flock -s gate seq -f $1-%.0f 3000' }) },
    });
    const gate = start(['flock', join(host.folder, 'gate'), 'sh', '-c', 'echo held; exec sleep 600'], {
      detached: true,
    });
    await expect.poll(gate.output).toBe('held\n');
    const clients = await Promise.all(Array.from({ length: 200 }, () => clientOf(host)));
    try {
      await Promise.all(clients.map((client, index) => client.start('own', `c${index}`)));
      expect(await clients[0].value('command.running', 'own')).toBe(200);
    } finally {
      process.kill(-gate.child.pid);
    }
    const outputs = await Promise.all(clients.map((client) => client.drain('own', 50)));
    outputs.forEach((output, index) => {
      expectWhole(
        output,
        Buffer.from(Array.from({ length: 3000 }, (_, line) => `c${index}-${line + 1}\n`).join('')),
      );
    });
  });
});
