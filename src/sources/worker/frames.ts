const MAGIC = 0x70697065;
const HEADER_BYTES = 12;

/** JSON, and any bytes that go with it. */
export interface Frame {
  readonly message: unknown;
  readonly bytes: Buffer;
  /** Of both together. */
  readonly size: number;
}

/** The parts to write, in order. */
export function encodeFrame(message: object, attached: readonly Buffer[] = []): Buffer[] {
  const json = JSON.stringify(message);
  const start = Buffer.allocUnsafe(HEADER_BYTES + Buffer.byteLength(json));
  start.writeUInt32BE(MAGIC, 0);
  start.writeUInt32BE(start.write(json, HEADER_BYTES), 4);
  start.writeUInt32BE(
    attached.reduce((size, { length }) => size + length, 0),
    8,
  );
  return [start, ...attached];
}

/** Cuts a byte stream into frames. */
export class FrameDecoder {
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = HEADER_BYTES;

  constructor(private readonly maxBytes: number) {}

  /** The frames that this chunk completes. They may share its memory. It throws for anything that is no frame. */
  *take(chunk: Buffer): Generator<Frame> {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (; rest.length >= (this.#needed = this.#sizeOfFirst(rest)); rest = rest.subarray(this.#needed)) {
      const jsonEnd = HEADER_BYTES + rest.readUInt32BE(4);
      const message: unknown = JSON.parse(rest.toString('utf8', HEADER_BYTES, jsonEnd));
      yield { message, bytes: rest.subarray(jsonEnd, this.#needed), size: this.#needed };
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#size = rest.length;
  }

  #sizeOfFirst(bytes: Buffer): number {
    if (bytes.length < HEADER_BYTES) return HEADER_BYTES;
    const size = HEADER_BYTES + bytes.readUInt32BE(4) + bytes.readUInt32BE(8);
    if (bytes.readUInt32BE(0) !== MAGIC) throw new Error('it is not a frame');
    if (size > this.maxBytes) throw new Error(`a frame of ${size} bytes is over the limit`);
    return size;
  }
}
