import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pcpSetting } from '../src/os/pcp-conf.js';

export interface PmcdOptions {
  /** From `makeHostFolder`. It is removed when pmcd is stopped. */
  readonly folder: string;
  /** Lines of pmcd.conf. */
  readonly agents: readonly string[];
  /** Entries of the root namespace, such as `pipe 128:*:*`. */
  readonly namespace: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** Lets loopback TCP clients in, on `port`. */
  readonly tcp?: boolean;
  /** A command to run pmcd under, which must exec it. */
  readonly wrapper?: readonly string[];
}

export interface PrivatePmcd {
  readonly folder: string;
  /** What PCP's tools take after `-h`. */
  readonly host: string;
  readonly socket: string;
  readonly port: number;
  readonly pid: number;
  /** Starts pmcd again, after stopping it if it is up. */
  readonly restart: () => Promise<void>;
  /** Stops pmcd and keeps the folder. */
  halt(): Promise<void>;
  readonly stop: () => Promise<void>;
}

/** A temporary folder. Only a `shared` one lets other accounts reach the socket in it. */
export function makeHostFolder(shared = false): string {
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-'));
  if (shared) chmodSync(folder, 0o755);
  return folder;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Starts a real pmcd that needs no root and shares nothing with the host's own. */
export async function startPmcd(options: PmcdOptions): Promise<PrivatePmcd> {
  const { folder, agents, namespace, tcp } = options;
  const socket = join(folder, 'pmcd.socket');
  const port = tcp ? await freePort() : 0;
  const access = tcp ? [] : ['[access]', 'disallow ".*" : all;', 'allow "unix:" : all;'];
  writeFileSync(join(folder, 'pmcd.conf'), [...agents, ...access, ''].join('\n'));
  writeFileSync(join(folder, 'pmns'), ['root {', ...namespace, '}', ''].join('\n'));

  let running = await launch(options, socket, port);
  return {
    folder,
    socket,
    port,
    host: `unix:${socket}`,
    get pid() {
      return running.pid;
    },
    halt: () => running.halt(),
    async restart() {
      await running.halt();
      running = await launch(options, socket, port);
    },
    async stop() {
      await running.halt();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function launch(
  { folder, env, wrapper = [] }: PmcdOptions,
  socket: string,
  port: number,
): Promise<Pick<PrivatePmcd, 'pid' | 'halt'>> {
  const files = ['-c', 'pmcd.conf', '-n', 'pmns', '-l', 'pmcd.log', '-s', socket];
  const flags = ['-f', '-A', '-q', '30', '-p', String(port), '-i', '127.0.0.1', ...files];
  const [program = '', ...args] = [...wrapper, join(pcpSetting('PCP_BINADM_DIR'), 'pmcd'), ...flags];
  const pmcd = spawn(program, args, {
    cwd: folder,
    env: { ...process.env, PMCD_ROOT_AGENT: '0', ...env },
    stdio: 'ignore',
  });
  const exited = once(pmcd, 'exit');
  const stopWithUs = (): void => void pmcd.kill();
  process.once('exit', stopWithUs);
  const halt = async (): Promise<void> => {
    process.off('exit', stopWithUs);
    pmcd.kill();
    await exited;
  };

  while (!(await greets(socket))) {
    if (pmcd.exitCode !== null || pmcd.signalCode !== null) {
      const log = join(folder, 'pmcd.log');
      throw new Error(`pmcd did not start\n${existsSync(log) ? readFileSync(log, 'utf8') : ''}`);
    }
    await delay(10);
  }
  return { pid: pmcd.pid ?? 0, halt };
}

/** pmcd speaks first, and only once its agents are up. */
function greets(socket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const connection = connect(socket);
    connection.on('data', () => {
      resolve(true);
      connection.destroy();
    });
    connection.on('error', () => resolve(false)).on('close', () => resolve(false));
  });
}
