import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { readProcess } from '../src/install/processes.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { shellQuote } from '../src/os/shell-quote.js';
import { connectPipeClient } from './pipe-client.js';
import { makeHostFolder, startPmcd, type PmcdOptions, type PrivatePmcd } from './private-pmcd.js';

/** A test may leave an agent that never exits by itself. */
const EXIT_TRIES = 300;

export interface PipeHostOptions extends Partial<PmcdOptions> {
  /** The contents of `pipe.conf.d`, by file name. */
  readonly files?: Readonly<Record<string, string>>;
  readonly flags?: readonly string[];
  /** Shell lines to run before the agent, in its process, such as a `ulimit`. */
  readonly prelude?: string;
}

export interface PipeHost extends PrivatePmcd {
  readonly configFolder: string;
  readonly stateFolder: string;
  /** Adds or replaces a configuration file in one step. */
  writeConfig(name: string, text: string): void;
  agentPid(): number;
  /** The agent's log so far. */
  log(): Record<string, unknown>[];
}

/** Starts a private pmcd that runs this checkout's built agent, with all of its files in one folder. */
export async function startPipeHost(options: PipeHostOptions = {}): Promise<PipeHost> {
  const {
    folder = makeHostFolder(),
    files = {},
    flags = [],
    prelude = '',
    agents = [],
    namespace = [],
  } = options;
  const configFolder = join(folder, 'etc/pipe.conf.d');
  const writeConfig = (name: string, text: string): void => {
    const path = join(configFolder, name);
    mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
    writeFileSync(join(folder, 'draft'), text, { mode: 0o644 });
    renameSync(join(folder, 'draft'), path);
  };
  mkdirSync(join(folder, 'var'), { recursive: true, mode: 0o755 });
  for (const [name, text] of Object.entries(files)) writeConfig(name, text);

  // pmcd.conf cannot quote, so a path with a space in it has to be named from a script.
  const launcher = [
    '#!/bin/sh',
    `cd ${shellQuote(folder)} && echo $$ >agent.pid`,
    'export PCP_SYSCONF_DIR="$PWD/etc" PCP_VAR_DIR="$PWD/var" PCP_PMDAS_DIR="$PWD/var/pmdas"',
    `export PCP_PIPE_NODE=${shellQuote(process.execPath)}`,
    prelude,
    `exec ${[join(PACKAGE_ROOT, 'pmdas/pipe/pmdapipe'), ...flags].map(shellQuote).join(' ')} "$@"\n`,
  ];
  writeFileSync(join(folder, 'pmdapipe'), launcher.join('\n'), { mode: 0o755 });

  const pmcd = await startPmcd({
    ...options,
    folder,
    agents: ['pipe 128 pipe binary ./pmdapipe -d 128', ...agents],
    namespace: [readFileSync(join(PACKAGE_ROOT, 'pmdas/pipe/pmns'), 'utf8'), ...namespace],
  });
  const { restart: launch, stop } = pmcd;
  const pidFile = join(folder, 'agent.pid');
  const agentPid = (): number => Number(readFileSync(pidFile, 'utf8'));
  await untilLoaded(pmcd);
  return Object.assign(pmcd, {
    restart: () => launch().then(() => untilLoaded(pmcd)),
    async stop() {
      await pmcd.halt();
      // An agent that pmcd had only just restarted outlives it, and would write into the folder as it is removed.
      const pid = existsSync(pidFile) ? agentPid() : 0;
      for (let tries = 0; tries < EXIT_TRIES && readProcess(pid); tries++) await delay(10);
      await stop();
    },
    configFolder,
    stateFolder: join(folder, 'var/pipe'),
    writeConfig,
    agentPid,
    log: () =>
      readFileSync(join(folder, 'pipe.log'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line) as Record<string, unknown>),
  });
}

/** The agent greets pmcd before it reads its configuration. */
async function untilLoaded(pmcd: PrivatePmcd): Promise<void> {
  const client = await connectPipeClient(pmcd.host);
  try {
    while ((await client.value('config.loads')) === 0) await delay(20);
  } catch (cause) {
    await pmcd.stop();
    throw new Error('the agent did not start', { cause });
  } finally {
    client.close();
  }
}
