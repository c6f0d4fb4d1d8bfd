import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';

export const CHUNK_BYTES = 64 * 1024;

const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES);

/**
 * Each chunk is a copy, which the caller may keep. This goes round Node's streams, which would be much of the cost of
 * a small one.
 */
export function readPipe(fd: number, onChunk: (chunk: Buffer) => void): Socket {
  const callback = (count: number): boolean => (onChunk(Buffer.from(buffer.subarray(0, count))), true);
  const options: SocketConstructorOpts & { onread: OnReadOpts } = { onread: { buffer, callback } };
  return new Socket({ ...options, fd, writable: false }).resume();
}
