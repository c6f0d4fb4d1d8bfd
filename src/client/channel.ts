import { connect, type Socket } from 'node:net';
import { PM_ERR, PcpError, errnoOf, messageOf, pmErrStr } from '../model/errors.js';
import { HEADER_BYTES, PDU_TYPES, PduFramer, type Pdu } from '../wire/frame.js';
import { formatAddress, type Address } from './address.js';

const MAX_REPLY_BYTES = 256 * 2 ** 20;
// pmcd answers nobody while it waits on an agent, and several agents may each use their 5 s.
const DEFAULT_TIMEOUT_SECONDS = 30;

/** There is no connection to pmcd, or no longer one. */
export class ConnectionError extends PcpError {}

interface Waiter {
  resolve(pdu: Pdu): void;
  reject(error: Error): void;
}

/** A socket to pmcd, which answers in the order that it was asked. */
export class Channel {
  readonly #socket: Socket;
  readonly #where: string;
  readonly #framer = new PduFramer(MAX_REPLY_BYTES);
  readonly #waiters: Waiter[] = [];
  readonly #deadline: NodeJS.Timeout;
  #greeted = false;
  #stirred = false;
  #failure?: ConnectionError;

  constructor(address: Address) {
    this.#where = `pmcd at ${formatAddress(address)}`;
    const seconds = Number(process.env.PMCD_REQUEST_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
    this.#deadline = setTimeout(() => this.#expire(seconds), seconds * 1000).unref();
    this.#socket = connect({ ...address, noDelay: true })
      .on('data', (chunk) => this.#take(chunk))
      .on('error', (error) => this.#lose(error))
      .on('close', () => this.#fail(PM_ERR.EOF, `${this.#where} closed the connection`));
  }

  /** Whether pmcd is on this machine, once connected. */
  get isLocal(): boolean {
    return /^(127\.|::1$|$)/.test(this.#socket.remoteAddress ?? '');
  }

  /** The socket keeps the bytes until they are sent. */
  send(pdu: Buffer): void {
    if (!this.#failure) this.#socket.write(pdu);
  }

  receive(): Promise<Pdu> {
    if (this.#failure) return Promise.reject(this.#failure);
    if (this.#waiters.length === 0) this.#stir();
    return new Promise((resolve, reject) => this.#waiters.push({ resolve, reject }));
  }

  close(): void {
    this.#fail(PM_ERR.NOCONTEXT, `the connection to ${this.#where} is closed`);
  }

  #take(chunk: Buffer): void {
    this.#stir();
    this.#framer.push(chunk);
    try {
      for (let pdu; (pdu = this.#framer.next());) {
        if (!this.#greeted || !isChangeNotice(pdu)) this.#waiters.shift()?.resolve(pdu);
        this.#greeted = true;
      }
    } catch (error) {
      this.#fail(PM_ERR.IPC, `${this.#where} does not speak PCP's protocol (${messageOf(error)})`);
    }
  }

  #stir(): void {
    this.#stirred = true;
    this.#deadline.refresh();
  }

  #expire(seconds: number): void {
    // If it was this process that stood still, the answer is waiting: give the loop a turn to read it.
    this.#stirred = false;
    setImmediate(() => {
      if (this.#stirred || this.#waiters.length === 0) return;
      this.#fail(PM_ERR.TIMEOUT, `${this.#where} did not answer within ${seconds} s`);
    });
  }

  #lose(error: Error): void {
    // With several addresses to try, Node reports each one's failure.
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const { errno = PM_ERR.EOF } = first as NodeJS.ErrnoException;
    const reason = pmErrStr(errno);
    if (this.#greeted) return this.#fail(errno, `lost the connection to ${this.#where} (${reason})`);
    // pmcd hangs up on a host that its rules refuse, and the reset can overtake its words.
    if (errnoOf(error) === 'ECONNRESET')
      return this.#fail(errno, `${this.#where} refused the connection (${reason})`);
    const hint = ['ENOENT', 'ECONNREFUSED'].includes(errnoOf(error) ?? '') ? '; is pmcd running?' : '';
    this.#fail(errno, `cannot reach ${this.#where} (${reason})${hint}`);
  }

  #fail(code: number, message: string): void {
    this.#failure ??= new ConnectionError(code, message);
    clearTimeout(this.#deadline);
    this.#socket.destroy();
    for (const waiter of this.#waiters.splice(0)) waiter.reject(this.#failure);
  }
}

/** Ahead of a fetch's result, pmcd may say that agents or names changed, as an error with a code above 0. */
function isChangeNotice({ type, bytes }: Pdu): boolean {
  return type === PDU_TYPES.error && bytes.length >= HEADER_BYTES + 4 && bytes.readInt32BE(HEADER_BYTES) > 0;
}
