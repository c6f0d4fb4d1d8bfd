import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { shellQuote } from '../../src/os/shell-quote.js';
import { hasProgram } from './programs.js';
import { canMakeHosts, throwawayHost } from './throwaway-host.js';

export const TUTORIAL = readFileSync(join(PACKAGE_ROOT, 'docs/tutorial.md'), 'utf8');

export const canFollowTutorial = canMakeHosts && ['sudo', 'service', 'curl'].every(hasProgram);

/** An `sh` block is one step. A `console` block has one for each `$`, with the output that it shows. */
const stepsOf = (page) =>
  [...page.matchAll(/^```(sh|console)\n(.*?)^```/gms)].flatMap(([, kind, text]) =>
    kind === 'sh'
      ? [{ command: text }]
      : text
          .split(/^\$ /m)
          .slice(1)
          .map((step) => step.split('\n'))
          .map(([command, ...shown]) => ({ command, shown: shown.filter(Boolean) })),
  );

/** Numbers other than 0 and the widths of columns may differ, and `[...]` stands for any text. */
const patternOf = (line) =>
  new RegExp(
    `^\\s*${line
      .trim()
      .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replaceAll('\\[\\.\\.\\.\\]', '.*')
      .replace(/[1-9]\d*(\\\.\d+)?|0\\\.\d+/g, '(?=[0.]*[1-9])[\\d.]+')
      .replace(/([ ─])\1*/g, '$1+')}\\s*$`,
    'm',
  );

/** Someone who is not root, but may use sudo, in a folder that has the checkout's Install. */
async function operatorOn(host) {
  await host.write(
    '/etc/sudoers.d/learner',
    'Defaults !secure_path, !fqdn\nlearner ALL=(ALL) NOPASSWD: ALL\n',
  );
  await host.sh(`
    useradd --create-home --home-dir /var/learner learner
    chmod 755 /var/learner
    ln -s "$CHECKOUT/Install" /var/learner`);
  const become = 'setpriv --reuid=learner --regid=learner --init-groups env USER=learner HOME=/var/learner';
  return (command) => host.attempt(`cd /var/learner; ${become} sh -ec ${shellQuote(command)}`);
}

/** Types the commands of this part of the tutorial on a throwaway host, and compares what they print. */
export async function followTutorial(page) {
  const host = await throwawayHost({ pmcd: false });
  const type = await operatorOn(host);
  for (const { command, shown } of stepsOf(page)) {
    if (!shown) {
      const { status, stdout, stderr } = await type(command);
      expect(status, `${command}${stdout}${stderr}`).toBe(0);
      continue;
    }
    // A reader takes a few seconds between steps, in which the agent reloads and the log grows.
    const compare = async () => {
      const { stdout, stderr } = await type(command);
      const missing = shown.filter((line) => !patternOf(line).test(stdout + stderr));
      return missing.length > 0 ? { missing, stdout, stderr } : 'as shown';
    };
    await expect.poll(compare, { message: command, interval: 250 }).toBe('as shown');
  }
  return host;
}
