import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { hasProgram } from '../support/programs.js';
import { canMakeHosts, throwawayHost } from '../support/throwaway-host.js';
import { AS_NOBODY, PCP_PIPE, snapshot } from './host.js';

const DOWN = '\x1b[B';
const ENTER = '\r';
const CLEAR = '\x15';
const CTRL_C = '\x03';
const CTRL_D = '\x04';

/** Runs Install on a terminal, typing each answer once its question shows. */
async function converse(host, dialogue, flags = '') {
  const terminal = host.terminal(`${PCP_PIPE} install ${flags}`);
  const closed = once(terminal, 'close');
  let screen = '';
  terminal.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  for (const [question, keys] of dialogue) {
    await expect.poll(() => stripVTControlCharacters(screen)).toMatch(question);
    screen = '';
    terminal.stdin.write(keys);
  }
  const [status] = await closed;
  return { status, screen: stripVTControlCharacters(screen) };
}

describe.skipIf(!canMakeHosts || !hasProgram('script'))("Install's questions", () => {
  test('a log file becomes a follow command, with metrics if wanted, and a command is opened to a group', async () => {
    const host = await throwawayHost();
    await host.sh('install -o daemon -m 600 /dev/null "/var/log/my shop.log"');
    await host.sh(
      'install -d /var/log/jobs; echo level=info took=5ms >/var/log/jobs/a.log; chmod 644 /var/log/jobs/a.log',
    );
    const command = `echo "it's: $(id -un)" # note`;
    const group = (await host.sh('id -gn nobody')).trim();
    const { status, screen } = await converse(host, [
      ['Add a log file or a command?', DOWN + ENTER],
      ['The path of the log file', `shop.log${ENTER}`],
      ['Give the whole path', `${CLEAR}/var/log/my shop.log${ENTER}`],
      ['Its instance name', `shop${ENTER}`],
      ['whose rights', ENTER],
      ['Who may use it?', ENTER],
      ['Add a log file or a command?', DOWN + ENTER],
      ['The path of the log file', `/var/log/jobs/*.log${ENTER}`],
      ['Its instance name', `jobs${ENTER}`],
      ['whose rights', ENTER],
      ['Who may use it?', DOWN + DOWN + DOWN + ENTER],
      ['Publish these metrics too?', DOWN + ENTER],
      ['Add a log file or a command?', DOWN + DOWN + ENTER],
      ['The command, as for the shell', command + ENTER],
      ['Its instance name', `shop${ENTER}`],
      ['Another command has that name', `${CLEAR}whoami${ENTER}`],
      ['The user that it runs as', `nobdy${ENTER}`],
      // The terminal is not ready for keys until the question shows again.
      [/no user named "nobdy"[^]*The user that it runs as/, `daemon${ENTER}`],
      ['Who may use it?', DOWN + ENTER],
      ['Which groups?', group + ENTER],
      ['Add a log file or a command?', ENTER],
    ]);
    expect({ status, screen }).toEqual({ status: 0, screen: expect.stringContaining(`group ${group}`) });
    expect(parse(await host.sh('cat "$PCP_SYSCONF_DIR/pipe.conf.d/shop.yaml"'))).toEqual({
      commands: { shop: { user: 'daemon', follow: '/var/log/my shop.log' } },
    });
    expect(await host.sh(`${AS_NOBODY} pcp pipe run whoami`)).toBe("it's: daemon\n");

    await host.sh('pcp pipe run shop >/var/tmp/seen 2>&1 &');
    await expect
      .poll(() => host.sh('echo sold >>"/var/log/my shop.log"; cat /var/tmp/seen'))
      .toContain('sold\n');

    expect(parse(await host.sh('cat "$PCP_SYSCONF_DIR/pipe.conf.d/jobs.yaml"')).commands.jobs).toMatchObject({
      user: 'nobody',
      follow: '/var/log/jobs/*.log',
      allow: 'everyone',
    });
    await expect
      .poll(() =>
        host.sh('echo level=warn took=1s >>/var/log/jobs/a.log; pminfo -f pipe.metrics.jobs.records'),
      )
      .toContain('"warn"');
  });

  test('Ctrl-D installs nothing, and does not look like success', async () => {
    const { status } = await converse(await throwawayHost(), [['Add a log file or a command?', CTRL_D]]);
    expect(status).toBe(13);
  });

  test('Ctrl-C changes nothing, and --no-questions asks none', async () => {
    const host = await throwawayHost();
    const before = await snapshot(host);
    const cancelled = await converse(host, [
      ['Add a log file or a command?', DOWN + DOWN + ENTER],
      ['The command, as for the shell', CTRL_C],
    ]);
    expect(cancelled).toEqual({ status: 1, screen: expect.stringContaining('nothing was changed') });
    expect(await snapshot(host)).toBe(before);
    expect(await converse(host, [], '--no-questions')).toEqual({
      status: 0,
      screen: expect.stringContaining('no commands yet'),
    });
  });
});
