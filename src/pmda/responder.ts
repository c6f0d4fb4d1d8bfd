import { PM_ERR, PcpError } from '../model/errors.js';
import type { Labels } from '../model/labels.js';
import { MalformedError } from '../wire/byte-reader.js';
import { ByteWriter } from '../wire/byte-writer.js';
import { decodeRequest } from '../wire/decode-request.js';
import { encodeReply } from '../wire/encode-reply.js';
import { PDU_TYPES, type Pdu } from '../wire/frame.js';
import { STATE_CHANGES, type Reply, type Request } from '../wire/messages.js';
import { Catalogue, type Namespace } from './catalogue.js';
import { Clients, type Context } from './clients.js';
import type { Exchange } from './exchange.js';
import { describe } from './metadata.js';
import type { Client, Metric } from './metric.js';
import { fetchValues, storeValues } from './values.js';

export interface AgentOptions extends Namespace {
  readonly metrics: readonly Metric[];
  /** Labels on every metric. */
  readonly labels?: Labels;
  /** How long one request's callbacks may take. The default is 2,000; pmcd drops an agent at 5,000. */
  readonly deadlineMs?: number;
  /** A client that had asked for something has left. */
  onLeave?(client: Client): void;
  /** A callback threw something other than a `PcpError`, or pmcd sent nonsense. The default prints it to stderr. */
  onError?(error: unknown): void;
}

const NOTICES: readonly number[] = [
  PDU_TYPES.credentials,
  PDU_TYPES.error,
  PDU_TYPES.attribute,
  PDU_TYPES.profile,
];

/** An agent without its I/O: PDUs in, replies out. */
export class Responder {
  readonly clients: Clients;
  readonly #out = new ByteWriter();
  #catalogue: Catalogue;
  #changes = 0;

  constructor(private readonly options: AgentOptions) {
    this.clients = new Clients((client) => options.onLeave?.(client));
    this.#catalogue = new Catalogue(options, options.metrics);
  }

  greeting(): Buffer {
    return encodeReply(this.#out, { kind: 'credentials' });
  }

  setMetrics(metrics: readonly Metric[]): void {
    this.#catalogue = new Catalogue(this.options, metrics);
    this.#changes |= STATE_CHANGES.names | STATE_CHANGES.labels;
  }

  /** Exactly one reply to a request, valid until the next call, and none to a notice. Never rejects. */
  async respond(pdu: Pdu): Promise<Buffer | undefined> {
    try {
      const reply = await this.#answer(decodeRequest(pdu), pdu.from);
      return reply && encodeReply(this.#out, reply);
    } catch (error) {
      const code = this.#codeFor(error, pdu.type === PDU_TYPES.result);
      return NOTICES.includes(pdu.type) ? undefined : encodeReply(this.#out, { kind: 'error', code });
    }
  }

  report(error: unknown): void {
    if (this.options.onError) this.options.onError(error);
    else console.error(error);
  }

  async #answer(request: Request, from: number): Promise<Reply | undefined> {
    switch (request.kind) {
      case 'credentials':
        return undefined;
      case 'error':
        if (request.code === PM_ERR.NOTCONN) this.clients.end(from);
        return undefined;
      case 'attribute':
        this.clients.setAttribute(from, request.key, request.value);
        return undefined;
      case 'profile':
        this.clients.get(from).profile = request.profile;
        return undefined;
      case 'fetch': {
        const sets = await fetchValues(request.pmids, this.#exchangeWith(this.clients.activate(from)));
        const changes = this.#changes;
        this.#changes = 0;
        return { kind: 'result', changes, sets };
      }
      case 'store':
        await storeValues(request.sets, this.#exchangeWith(this.clients.activate(from)));
        return { kind: 'error', code: 0 };
      default:
        // pmcd also asks for metadata for its own use, so such a request does not count a client as active.
        return describe(request, this.#exchangeWith(this.clients.get(from)), this.options.labels);
    }
  }

  #exchangeWith(client: Context): Exchange {
    const dueAt = performance.now() + (this.options.deadlineMs ?? 2000);
    return { catalogue: this.#catalogue, client, dueAt, codeFor: (error) => this.#codeFor(error) };
  }

  #codeFor(error: unknown, storing = false): number {
    // pmcd drops an agent that answers PM_ERR_IPC.
    if (error instanceof PcpError && error.code < 0 && error.code !== PM_ERR.IPC) return error.code;
    // A stored value of the wrong type is the client's doing, and no fault to report.
    if (storing && error instanceof MalformedError) return PM_ERR.BADSTORE;
    this.report(error);
    return PM_ERR.GENERIC;
  }
}
