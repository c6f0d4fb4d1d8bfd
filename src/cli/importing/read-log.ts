import { createReadStream, statSync } from 'node:fs';
import { addAbortSignal, pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { LineStream } from '../../extract/extractor.js';
import { LineSplitter, MAX_LINE_BYTES } from '../../lines/splitter.js';
import { errnoOf, messageOf, pmErrStr } from '../../model/errors.js';
import { printable } from '../../model/text.js';

const REDRAW_MS = 250;
const GZIP = Buffer.from([0x1f, 0x8b]);
const CLEAR_LINE = '\r\x1b[K';

/** A log could not be read to its end. */
export class UnreadableLog extends Error {
  constructor(path: string, cause: unknown) {
    super(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
  }
}

function reasonOf(error: unknown): string {
  const code = errnoOf(error);
  if (code === 'ABORT_ERR') return 'interrupted';
  if (code?.startsWith('Z_')) return `its gzip data is damaged (${messageOf(error)})`;
  const { errno } = error as NodeJS.ErrnoException;
  return errno === undefined ? messageOf(error) : pmErrStr(errno);
}

/** Takes a plain or gzip file, or stdin for `-`, through a stream to its end. */
export async function readLog(path: string, stream: LineStream, signal: AbortSignal): Promise<void> {
  const splitter = new LineSplitter(stream.push);
  for await (const chunk of chunksOf(path, signal)) {
    splitter.push(chunk);
    while (stream.work());
  }
  splitter.end();
  while (stream.work());
}

async function* chunksOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    const size = path === '-' ? 0 : statSync(path).size;
    const input = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: MAX_LINE_BYTES });
    addAbortSignal(signal, input);
    yield* decompressed(process.stderr.isTTY ? withProgress(input, path, size) : input);
  } catch (cause) {
    throw new UnreadableLog(path, cause);
  }
}

async function* decompressed(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const rest = input[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const head = first.value;
  async function* whole(): AsyncGenerator<Buffer> {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  const isGzip = head.subarray(0, GZIP.length).equals(GZIP);
  // A failure reaches the reader through the last stream, so the callback has nothing to do.
  yield* isGzip ? pipeline(whole(), createGunzip({ chunkSize: MAX_LINE_BYTES }), () => {}) : whole();
}

async function* withProgress(
  input: AsyncIterable<Buffer>,
  path: string,
  size: number,
): AsyncGenerator<Buffer> {
  let bytes = 0;
  const timer = setInterval(() => {
    const share = size > 0 ? ` (${Math.floor((100 * bytes) / size)}%)` : '';
    process.stderr.write(
      `${CLEAR_LINE}Read ${(bytes / 2 ** 20).toFixed(1)} MiB${share} of ${printable(path)}`,
    );
  }, REDRAW_MS);
  try {
    for await (const chunk of input) {
      bytes += chunk.length;
      yield chunk;
    }
  } finally {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  }
}
