import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { LineStream } from '../extract/extractor.js';
import { LineSplitter } from '../lines/splitter.js';
import { pmErrStr } from '../model/errors.js';

const CHUNK_BYTES = 512 * 1024;
const REDRAW_MS = 250;
const GZIP = Buffer.from([0x1f, 0x8b]);
const CLEAR_LINE = '\r\x1b[K';

/** Takes a file, or stdin for `-`, through a stream to its end. Progress shows when stderr is a terminal. */
export async function readInput(path: string, stream: LineStream): Promise<void> {
  const splitter = new LineSplitter(stream.push);
  let progress: NodeJS.Timeout | undefined;
  try {
    const size = path === '-' ? 0 : statSync(path).size;
    const input = path === '-' ? process.stdin : chunksOf(path);
    if (process.stderr.isTTY)
      progress = setInterval(() => showProgress(stream.countedBytes, size), REDRAW_MS);
    for await (const chunk of input as AsyncIterable<Buffer>) {
      if (stream.countedBytes === 0 && chunk.subarray(0, GZIP.length).equals(GZIP)) {
        throw new Error(`${path} is compressed; pipe it through zcat, and use --input -`);
      }
      splitter.push(chunk);
      while (stream.work());
    }
    splitter.end();
    while (stream.work());
  } catch (error) {
    const { errno, syscall = '' } = error as NodeJS.ErrnoException;
    if (errno === undefined || !['stat', 'open', 'read'].includes(syscall)) throw error;
    throw new Error(`cannot read ${path}: ${pmErrStr(errno)}`, { cause: error });
  } finally {
    clearInterval(progress);
    if (progress) process.stderr.write(CLEAR_LINE);
  }
}

/** Each chunk is lent. A stream would have the kernel clear new pages for every one. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let size; (size = (await file.read(buffer)).bytesRead) > 0; ) yield buffer.subarray(0, size);
  } finally {
    await file.close();
  }
}

function showProgress(bytes: number, size: number): void {
  const share = size > 0 ? ` (${Math.floor((100 * bytes) / size)}%)` : '';
  process.stderr.write(`${CLEAR_LINE}Read ${(bytes / 2 ** 20).toFixed(1)} MiB${share}`);
}
