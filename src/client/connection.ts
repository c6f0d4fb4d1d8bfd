import { constants } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { PM_ERR, PcpError, pmErrStr } from '../model/errors.js';
import type { LabelLevel, LabelSet } from '../model/labels.js';
import type { Descriptor, Instance } from '../model/metric.js';
import { MalformedError } from '../wire/byte-reader.js';
import { ByteWriter } from '../wire/byte-writer.js';
import { decodeGreeting, decodeReply, type FetchResult, type PmcdReply } from '../wire/decode-reply.js';
import { encodeRequest } from '../wire/encode-request.js';
import type { ValueSet } from '../wire/encode-values.js';
import type { Pdu } from '../wire/frame.js';
import type { InstanceFilter, Request } from '../wire/messages.js';
import { unlessAborted } from './abort.js';
import { formatAddress, parseHost, type Address } from './address.js';
import { Channel, ConnectionError } from './channel.js';

/** pmcd hangs up on a longer one. */
const MAX_REQUEST_BYTES = 65_536;
const UNKNOWN_PMID = -1;
const BUSY_RETRY_MS = 30_000;

/**
 * Connects to what PCP's tools take after `-h`, by default this machine's socket. It tries nothing else, since
 * the route decides who pmcd takes the caller for. The first attempt is made before this returns.
 */
export async function connectPmcd(host?: string, signal?: AbortSignal): Promise<PmcdClient> {
  const address = parseHost(host);
  const giveUpAt = performance.now() + BUSY_RETRY_MS;
  for (;;) {
    const channel = new Channel(address);
    try {
      checkGreeting(await unlessAborted(channel.receive(), signal), address, channel.isLocal);
      return new PmcdClient(channel);
    } catch (error) {
      channel.close();
      // pmcd lets only a few callers wait on its socket, and Node reports the rest as failed.
      const isBusy = error instanceof ConnectionError && error.code === -constants.errno.EAGAIN;
      if (!isBusy || performance.now() > giveUpAt) throw error;
      await delay(5 + Math.random() * 45);
    }
  }
}

function checkGreeting(pdu: Pdu, address: Address, isLocal: boolean): void {
  const refusal = (code: number, words: string): Error =>
    new ConnectionError(code, `pmcd at ${formatAddress(address)} ${words}`);
  const { code, demandsLogin, demandsCertificate } = decodeGreeting(pdu);
  if (code < 0) throw refusal(code, `refused the connection (${pmErrStr(code)})`);
  // The kernel vouches for a caller on the socket, and pmcd asks no certificate of its own machine.
  const demand =
    (demandsLogin && 'port' in address && 'a SASL login') ||
    (demandsCertificate && !isLocal && 'TLS with a client certificate');
  if (!demand) return;
  const advice = 'run pcp-pipe on that host without -h, over ssh if need be';
  throw refusal(PM_ERR.PERMISSION, `demands ${demand}, which pcp-pipe does not support; ${advice}`);
}

/** One context on pmcd. Calls may overlap, and reject with a PcpError: a ConnectionError once pmcd is gone. */
export class PmcdClient {
  readonly #filters = new Map<number, InstanceFilter>();

  constructor(private readonly channel: Channel) {
    this.#send({ kind: 'credentials' });
    // pmcd fetches nothing for a client that has no profile.
    this.#sendProfile();
  }

  /** The PMIDs of these metrics. Rejects if any is unknown. */
  async lookup(names: readonly string[]): Promise<number[]> {
    const { pmids } = await this.#ask({ kind: 'lookup', names }, 'ids');
    const unknown = names.find((_, index) => (pmids[index] ?? UNKNOWN_PMID) === UNKNOWN_PMID);
    if (unknown !== undefined) throw new PcpError(PM_ERR.NAME, `no metric is named ${unknown}`);
    return [...pmids];
  }

  /** Every metric at or below this name. */
  async traverse(name: string): Promise<string[]> {
    return [...(await this.#ask({ kind: 'traverse', name }, 'names')).names];
  }

  async descriptor(pmid: number): Promise<Descriptor> {
    return (await this.#ask({ kind: 'descriptor', pmid }, 'descriptor')).descriptor;
  }

  async describe(name: string): Promise<Descriptor> {
    const [pmid = UNKNOWN_PMID] = await this.lookup([name]);
    return this.descriptor(pmid);
  }

  async instances(indom: number): Promise<Instance[]> {
    return [...(await this.#ask({ kind: 'instances', indom }, 'instances')).instances];
  }

  /** A metric's one-line help. */
  async help(pmid: number): Promise<string> {
    return (await this.#ask({ kind: 'text', id: pmid, of: 'metric', long: false }, 'text')).text;
  }

  /** The labels of one level alone. `id` is a PMID, an instance domain, or -1 for the context. */
  async labels(level: LabelLevel, id: number): Promise<LabelSet[]> {
    return [...(await this.#ask({ kind: 'labels', id, level }, 'labels')).sets];
  }

  /** Limits later fetches to these instances of the domain, or with no ids lifts the limit. */
  setProfile(indom: number, ids?: readonly number[]): void {
    if (ids) this.#filters.set(indom, { only: true, ids: new Set(ids) });
    else this.#filters.delete(indom);
    this.#sendProfile();
  }

  /** One set for each PMID, in order. A metric's own error is in its set. */
  fetch(pmids: readonly number[]): Promise<FetchResult> {
    return this.#ask({ kind: 'fetch', pmids }, 'result');
  }

  async store(sets: readonly ValueSet[]): Promise<void> {
    await this.#ask({ kind: 'store', sets }, 'error');
  }

  close(): void {
    this.channel.close();
  }

  #sendProfile(): void {
    this.#send({ kind: 'profile', profile: { excludeOthers: false, filters: this.#filters } });
  }

  #send(request: Request<ValueSet>): void {
    const pdu = encodeRequest(new ByteWriter(64), request);
    if (pdu.length > MAX_REQUEST_BYTES) {
      throw new PcpError(PM_ERR.TOOBIG, `a request of ${pdu.length} bytes is over pmcd's limit of 64 KiB`);
    }
    this.channel.send(pdu);
  }

  async #ask<Kind extends PmcdReply['kind']>(
    request: Request<ValueSet>,
    expected: Kind,
  ): Promise<Extract<PmcdReply, { kind: Kind }>> {
    this.#send(request);
    const reply = decodeReply(await this.channel.receive());
    if (reply.kind === 'error' && reply.code < 0) throw new PcpError(reply.code);
    if (reply.kind !== expected) throw new MalformedError(`pmcd answered ${request.kind} with ${reply.kind}`);
    return reply as Extract<PmcdReply, { kind: Kind }>;
  }
}
