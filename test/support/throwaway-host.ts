import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { shellQuote } from '../../src/os/shell-quote.js';
import { isRoot, run } from './programs.js';

const UNSHARE = ['--mount', '--pid', '--net', '--fork', '--kill-child', '--mount-proc'];
const SCRIPT = join(import.meta.dirname, 'throwaway-host.sh');
// The test makes sure that a script never runs on the real machine.
const PRELUDE = 'test -d /run/layers; . /etc/pcp.conf';
const NODE_FOLDER = dirname(process.execPath);
const ENV = {
  PATH: `${NODE_FOLDER}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
  HOME: '/root',
  TERM: 'xterm',
};

const QUICK_NPM = { npm_config_prefer_offline: 'true', npm_config_update_notifier: 'false' };

/** It takes root, with the right to make namespaces and overlays. */
export const canMakeHosts =
  isRoot && spawnSync('unshare', [...UNSHARE, 'grep', '-q', 'overlay', '/proc/filesystems']).status === 0;

/**
 * A copy of this machine for the current test, with its own processes, network and /run, and copy-on-write
 * /etc, /var and /usr. Its scripts see PCP's settings as variables, and the checkout as $CHECKOUT.
 */
export async function throwawayHost({ pmcd = true, keep = [] } = {}) {
  const checkout = realpathSync(PACKAGE_ROOT);
  // Node's own folders come along unless they are the system's, which must stay behind the overlay.
  const nodeHome = /^\/(usr(\/local)?\/)?bin$/.test(NODE_FOLDER) ? [] : [dirname(NODE_FOLDER)];
  const init = spawn('unshare', [...UNSHARE, 'sh', SCRIPT, checkout, ...nodeHome, ...keep], { env: ENV });
  const closed = once(init, 'close');
  onTestFinished(async () => {
    init.stdin.end();
    await closed;
  });
  const complaint = text(init.stderr);
  const [first] = await Promise.race([once(init.stdout, 'data'), closed]);
  if (String(first) !== 'ready\n') throw new Error(`no throwaway host: ${await complaint}`);

  const pid = readFileSync(`/proc/${init.pid}/task/${init.pid}/children`, 'utf8').trim();
  const options = { env: { ...ENV, CHECKOUT: checkout } };
  const inside = (script, network = ['-n']) => {
    const enter = ['nsenter', '-t', pid, '-m', '-p', ...network];
    return [...enter, 'sh', '-ec', `${PRELUDE}\n${script}`];
  };
  const succeeding = async (script, done) => {
    const { status, stdout, stderr } = await done;
    if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${stdout}${stderr}`);
    return stdout;
  };
  const host = {
    /** Runs a shell script, whatever comes of it. */
    attempt: (script, input) => run(inside(script), { ...options, input }),
    /** Runs a shell script that must succeed, and gives its stdout. */
    sh: (script, input) => succeeding(script, host.attempt(script, input)),
    /** The same with this machine's network and environment, for npm. */
    online(script) {
      // What `npm run` adds is about this checkout, except for the way to the registry.
      const own = Object.entries(process.env).filter(
        ([name]) => !/^npm_(?!config_(registry|cache|userconfig))|^NODE_ENV/.test(name),
      );
      const env = {
        ...Object.fromEntries(own),
        ...QUICK_NPM,
        PATH: ENV.PATH,
        TMPDIR: '/var/tmp',
        CHECKOUT: checkout,
      };
      return succeeding(script, run(inside(script, []), { env }));
    },
    /** The path may hold variables. */
    write: (path, content) => host.sh(`umask 022; mkdir -p "$(dirname "${path}")"; cat >"${path}"`, content),
    /** Runs a script on a real terminal, whose keyboard is the child's stdin. */
    terminal(script) {
      const onPty = `script -qec ${shellQuote(`stty cols 200 rows 50; ${script}`)} /dev/null`;
      const [program, ...args] = inside(onPty);
      return spawn(program, args, options);
    },
    startPmcd: () => host.sh('"$PCP_RC_DIR/pmcd" start >/run/pmcd-start.log 2>&1'),
    /** Every process's command line. */
    processes: () =>
      host.sh(String.raw`for p in /proc/[0-9]*; do tr '\0' ' ' <$p/cmdline || true; echo; done`),
  };
  if (pmcd) await host.startPmcd();
  return host;
}
