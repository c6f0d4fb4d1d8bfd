import { createReadStream, readSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { addAbortSignal, pipeline } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import type { Input } from '../extract/input.js';
import { LineSplitter } from '../lines/splitter.js';
import { errnoOf, messageOf, pmErrStr } from '../model/errors.js';
import { printable } from '../model/text.js';
import { OPTIMISE_LATER } from '../os/programs.js';

/** Large, as each turn of work has a fixed cost. With the rest of a line, it still fits in one of the backlog's blocks. */
const CHUNK_BYTES = 1792 * 1024;
const REDRAW_MS = 250;
const GZIP = Buffer.from([0x1f, 0x8b]);
const CLEAR_LINE = '\r\x1b[K';
const ONLY_CR = String.raw`its lines end with CR alone, not LF; pipe it through tr '\r' '\n', and use --input -`;

/** Each chunk is lent until the next is asked for. */
type Chunks = AsyncIterable<Buffer, void>;

interface ReadOptions {
  readonly signal?: AbortSignal;
  /** Called after each slice of lines. */
  readonly afterWork?: () => void;
}

/** An input could not be read to its end. */
export class UnreadableInput extends Error {
  constructor(path: string, cause: unknown) {
    super(`cannot read ${path}: ${reasonOf(cause)}`, { cause });
  }
}

function reasonOf(error: unknown): string {
  const code = errnoOf(error);
  if ((error as Error).name === 'AbortError') return 'interrupted';
  if (code?.startsWith('Z_')) return `its gzip data is damaged (${messageOf(error)})`;
  const { errno } = error as NodeJS.ErrnoException;
  return errno === undefined ? messageOf(error) : pmErrStr(errno);
}

/** Takes a plain or gzip file, or stdin for `-`, through an input to its end. */
export async function readInput(
  path: string,
  input: Input,
  { signal, afterWork }: ReadOptions,
): Promise<void> {
  for (const flag of OPTIMISE_LATER) setFlagsFromString(flag);
  const drain = (): void => {
    for (let more = true; more; afterWork?.()) more = input.work();
  };
  let first = true;
  const splitter = new LineSplitter((bytes, kind) => {
    // If the first line has no LF, or is too long, a CR within it shows that the file ends its lines with CR alone.
    if (first && kind !== 'lines' && bytes.subarray(0, -1).includes('\r')) {
      throw new UnreadableInput(path, new Error(ONLY_CR));
    }
    first = false;
    input.push(bytes, kind);
  });
  try {
    for await (const chunk of chunksOf(path, signal)) {
      splitter.push(chunk);
      drain();
      // A file is read without waiting, so signals and the progress timer need this turn.
      await nextTurn();
    }
    splitter.end();
  } catch (error) {
    if (error instanceof UnreadableInput) drain();
    throw error;
  }
  drain();
  input.endRecord();
  drain();
}

/** The bytes of a plain or gzip file, or of stdin for `-`. */
export async function* chunksOf(path: string, signal: AbortSignal | undefined): Chunks {
  try {
    const stats = path === '-' ? undefined : statSync(path);
    const input = stats?.isFile() ? fileChunks(path, signal) : pipeChunks(path, signal);
    yield* decompressed(process.stderr.isTTY ? withProgress(input, path, stats?.size ?? 0) : input);
  } catch (cause) {
    throw new UnreadableInput(path, cause);
  }
}

/** A stream would read on another thread, and have the kernel clear new pages for every chunk. */
async function* fileChunks(path: string, signal: AbortSignal | undefined): Chunks {
  const file = await open(path);
  // A large buffer starts just past a page's edge, and AMD processors copy whole pages to there six times slower.
  const buffer = Buffer.allocUnsafe(64 + CHUNK_BYTES).subarray(64);
  try {
    for (let size; (size = readSync(file.fd, buffer)) > 0; signal?.throwIfAborted()) {
      yield buffer.subarray(0, size);
    }
  } finally {
    await file.close();
  }
}

function pipeChunks(path: string, signal: AbortSignal | undefined): Chunks {
  const input = path === '-' ? process.stdin : createReadStream(path);
  return signal ? addAbortSignal(signal, input) : input;
}

async function* decompressed(input: Chunks): Chunks {
  const rest = input[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return;
  const head = first.value;
  const isGzip = head.subarray(0, GZIP.length).equals(GZIP);
  async function* whole(): Chunks {
    try {
      // zlib keeps its input for a while, so it gets copies.
      for (let next: IteratorResult<Buffer, void> = first; !next.done; next = await rest.next()) {
        yield isGzip ? Buffer.from(next.value) : next.value;
      }
    } finally {
      await rest.return?.();
    }
  }
  if (!isGzip) return yield* whole();
  const { createGunzip } = await import('node:zlib');
  // A failure reaches the reader through the last stream, so the callback has nothing to do.
  yield* pipeline(whole(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

async function* withProgress(input: Chunks, path: string, size: number): Chunks {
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
