import { MalformedError } from './byte-reader.js';
import type { ByteWriter } from './byte-writer.js';

export const PDU_TYPES = {
  error: 0x7000,
  result: 0x7001,
  profile: 0x7002,
  fetch: 0x7003,
  descriptorRequest: 0x7004,
  descriptor: 0x7005,
  instanceRequest: 0x7006,
  instances: 0x7007,
  textRequest: 0x7008,
  text: 0x7009,
  credentials: 0x700c,
  ids: 0x700d,
  names: 0x700e,
  children: 0x700f,
  traverse: 0x7010,
  attribute: 0x7011,
  labelRequest: 0x7012,
  labels: 0x7013,
} as const;

/** Length, type and sender. */
export const HEADER_BYTES = 12;

export interface Pdu {
  readonly type: number;
  /** In a request to an agent, the client's context number. */
  readonly from: number;
  /** The whole PDU, header included, since values are located from its start. */
  readonly bytes: Buffer;
}

/** Replaces the writer's contents with one PDU, and returns a view of it. */
export function framePdu(out: ByteWriter, type: number, writeBody: () => void, from = 0): Buffer {
  out.length = 0;
  out.word(0).word(type).word(from);
  writeBody();
  out.setWord(0, out.length);
  return out.written();
}

/** Cuts incoming bytes into PDUs, copying each byte at most twice. It keeps the chunks that it is given. */
export class PduFramer {
  #chunks: Buffer[] = [];
  #held = 0;
  #needed = HEADER_BYTES;

  constructor(private readonly maxBytes: number) {}

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#held += chunk.length;
  }

  /** The next whole PDU, if it has arrived. A bad length throws, since nothing after it can be trusted. */
  next(): Pdu | undefined {
    if (this.#held < this.#needed) return undefined;
    const bytes = (this.#chunks.length === 1 && this.#chunks[0]) || Buffer.concat(this.#chunks);
    const length = bytes.readInt32BE(0);
    if (length < HEADER_BYTES || length > this.maxBytes) {
      throw new MalformedError(`PDU length ${length} is outside ${HEADER_BYTES}..${this.maxBytes}`);
    }
    if (bytes.length < length) {
      this.#chunks = [bytes];
      this.#needed = length;
      return undefined;
    }
    this.#held -= length;
    this.#chunks = this.#held > 0 ? [bytes.subarray(length)] : [];
    this.#needed = HEADER_BYTES;
    return { type: bytes.readInt32BE(4), from: bytes.readInt32BE(8), bytes: bytes.subarray(0, length) };
  }
}
