import { PM_ERR } from '../model/errors.js';
import { warnOfUnknownOptions } from '../model/options.js';
import { unlessAborted } from './abort.js';
import { ConnectionError } from './channel.js';
import { connectPmcd, type PmcdClient } from './connection.js';
import { fetchValues } from './fetch-values.js';
import { followLines } from './line-run.js';
import { encodeParameters } from './parameters.js';
import { connectAgent, findCommand, type RemoteCommand } from './pipe-agent.js';
import { RemoteRun } from './remote-run.js';
import type { CallOptions, MetricValue, ParameterValues, Pmcd, Run } from './types.js';

/** Connects to `HOST`, `HOST:PORT` or `unix:SOCKET`; by default, to this machine's socket. */
export async function connect(host?: string, options: CallOptions = {}): Promise<Pmcd> {
  if (host !== undefined && typeof host !== 'string') {
    throw new TypeError('connect takes a host such as "db1:44321", or undefined, before its options');
  }
  return new Connection(host, await connectPmcd(host, signalOf('connect', options)));
}

class Connection implements Pmcd {
  readonly #host: string | undefined;
  readonly #client: PmcdClient;
  /** The agent allows a client one run of each command, so every run is a client of its own. */
  readonly #runClients = new Set<PmcdClient>();
  #closed = false;

  constructor(host: string | undefined, client: PmcdClient) {
    this.#host = host;
    this.#client = client;
  }

  async fetch(names: readonly string[], options: CallOptions = {}): Promise<MetricValue[]> {
    if (typeof names === 'string')
      throw new TypeError(`fetch takes a list of names, such as ["${String(names)}"]`);
    const signal = signalOf('fetch', options);
    return unlessAborted(fetchValues(this.#client, names), signal);
  }

  async run(name: string, values: ParameterValues = [], options: CallOptions = {}): Promise<Run> {
    const signal = signalOf('run', options);
    const agent = await connectAgent(this.#host, signal);
    const { client } = agent;
    this.#runClients.add(client);
    try {
      if (this.#closed) throw new ConnectionError(PM_ERR.NOCONTEXT, 'the connection to pmcd is closed');
      const remote = new RemoteRun(agent, findCommand(agent, name));
      await unlessAborted(remote.start(storedText(remote.command, values)), signal);
      const run = followLines(remote, signal);
      void run.ended.then(() => this.#runClients.delete(client));
      return run;
    } catch (error) {
      client.close();
      this.#runClients.delete(client);
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const client of [this.#client, ...this.#runClients]) client.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function signalOf(call: string, options: CallOptions): AbortSignal | undefined {
  warnOfUnknownOptions(`pcp-pipe/client's ${call}()`, options, ['signal']);
  options.signal?.throwIfAborted();
  return options.signal;
}

function storedText(command: RemoteCommand, values: ParameterValues): string {
  if (typeof values !== 'object')
    throw new TypeError(`give the values for ${command.name} as an object or a list`);
  const asText = (key: string | number, value: unknown): string => {
    if (['string', 'number', 'bigint', 'boolean'].includes(typeof value)) return String(value);
    throw new TypeError(`parameter ${key} of ${command.name} must be text, a number or a boolean`);
  };
  if (Array.isArray(values))
    return encodeParameters(
      command,
      values.map((value, at) => asText(at + 1, value)),
    );
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return encodeParameters(
    command,
    [],
    new Map(given.map(([name, value]) => [name, asText(`"${name}"`, value)])),
  );
}
