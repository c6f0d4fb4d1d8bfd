import { setTimeout as delay } from 'node:timers/promises';
import { connectPmcd, type PmcdClient } from '../src/client/connection.js';
import { PcpError } from '../src/model/errors.js';
import { EVENT_FLAGS, type EventRecord } from '../src/model/events.js';
import { NO_INDOM, NO_INSTANCE } from '../src/model/ids.js';
import type { Descriptor } from '../src/model/metric.js';
import type { Scalar } from '../src/model/values.js';
import { decodeEvents, decodeValue, type RawValue } from '../src/wire/decode-values.js';

export interface Output {
  /** The stream rebuilt from its records. */
  readonly bytes: Buffer;
  readonly flags: number[];
  readonly missed: number;
}

const NEWLINE = Buffer.from('\n');

export async function connectPipeClient(host: string, prefix = 'pipe.'): Promise<PipeClient> {
  return new PipeClient(await connectPmcd(host), prefix);
}

/** A client that does one step at a time, for tests and benchmarks. It works with the stock agent too. */
export class PipeClient {
  readonly #descriptors = new Map<string, Descriptor>();
  readonly #ids = new Map<string, number>();
  #selected: number | undefined;

  constructor(
    readonly pmcd: PmcdClient,
    /** What goes before the names that the methods take. */
    private readonly prefix: string,
  ) {}

  async start(command: string, parameters = ''): Promise<void> {
    await this.#store('firehose', command, 'string', parameters);
  }

  async stop(command: string): Promise<void> {
    await this.#store('run.stop', command, 'u32', 1);
  }

  /** One value of a metric below `pipe`, with 64-bit integers as numbers. */
  async value(metric: string, command?: string): Promise<Scalar | undefined> {
    const raw = await this.#fetch(metric, command);
    const value = raw === undefined ? undefined : decodeValue((await this.#describe(metric)).type, raw);
    return typeof value === 'bigint' ? Number(value) : value;
  }

  /** One fetch's records, still encoded. Their count is the first word. */
  async eventArray(command: string): Promise<Buffer | undefined> {
    return (await this.value('firehose', command)) as Buffer | undefined;
  }

  async events(command: string): Promise<EventRecord[]> {
    const array = await this.eventArray(command);
    return array ? decodeEvents(array) : [];
  }

  /** Fetches up to END, pausing after an empty fetch, or for `pauseMs` after each. */
  async drain(command: string, pauseMs = 0): Promise<Output> {
    const chunks: Buffer[] = [];
    const flags: number[] = [];
    let missed = 0;
    while (!((flags.at(-1) ?? 0) & EVENT_FLAGS.end)) {
      const records = await this.events(command);
      const parts: Uint8Array[] = [];
      for (const record of records) {
        if ('missed' in record) {
          missed += record.missed;
          continue;
        }
        const [line, partial] = record.parameters;
        flags.push(record.flags);
        if (line) parts.push(line.value as Buffer);
        if (line && !partial) parts.push(NEWLINE);
      }
      chunks.push(Buffer.concat(parts));
      if (pauseMs > 0 || records.length === 0) await delay(pauseMs || 5);
    }
    return { bytes: Buffer.concat(chunks), flags, missed };
  }

  async run(command: string, parameters = ''): Promise<Output> {
    await this.start(command, parameters);
    return this.drain(command);
  }

  close(): void {
    this.pmcd.close();
  }

  async #store(metric: string, command: string, type: 'string' | 'u32', value: Scalar): Promise<void> {
    const { pmid, indom } = await this.#describe(metric);
    await this.pmcd.store([{ pmid, type, values: [{ instance: await this.#idOf(indom, command), value }] }]);
  }

  async #fetch(metric: string, command: string | undefined): Promise<RawValue | undefined> {
    const { pmid, indom } = await this.#describe(metric);
    const id = command === undefined ? NO_INSTANCE : await this.#idOf(indom, command);
    if (indom !== NO_INDOM && id !== this.#selected) this.pmcd.setProfile(indom, [(this.#selected = id)]);
    const [set] = (await this.pmcd.fetch([pmid])).sets;
    if (set?.error) throw new PcpError(set.error);
    return set?.values.find(({ instance }) => instance === id)?.value;
  }

  async #describe(metric: string): Promise<Descriptor> {
    const descriptor =
      this.#descriptors.get(metric) ??
      (await this.pmcd.descriptor((await this.pmcd.lookup([this.prefix + metric]))[0] ?? 0));
    this.#descriptors.set(metric, descriptor);
    return descriptor;
  }

  async #idOf(indom: number, command: string): Promise<number> {
    if (!this.#ids.has(command))
      for (const { id, name } of await this.pmcd.instances(indom)) this.#ids.set(name, id);
    const id = this.#ids.get(command);
    if (id === undefined) throw new Error(`the agent has no command named ${command}`);
    return id;
  }
}
