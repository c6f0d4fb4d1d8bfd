import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';
import { ReadStream } from 'node:tty';
import { readAvailable, setNonBlocking } from '../os/descriptors.js';

// One buffer serves every command, since each chunk is dealt with before the next is read.
const chunk = Buffer.allocUnsafeSlow(64 * 1024);

/** Reads one of a command's outputs. It owns the descriptor. */
export class OutputReader {
  readonly #stream: Socket;
  #open = true;

  /** `onChunk` is lent the bytes. `onEnd` is called when every writer has gone, but not after `close`. */
  constructor(
    private readonly fd: number,
    isTerminal: boolean,
    private readonly onChunk: (bytes: Buffer) => void,
    private readonly onEnd: () => void,
  ) {
    setNonBlocking(fd);
    const callback = (count: number): boolean => {
      onChunk(chunk.subarray(0, count));
      return true;
    };
    const options: SocketConstructorOpts & { onread: OnReadOpts } = { onread: { buffer: chunk, callback } };
    this.#stream = isTerminal ? new ReadStream(fd, options) : new Socket({ ...options, fd, writable: false });
    // Node stops at a terminal's hang-up even if bytes remain, so the end is read out before it is believed.
    const finish = (): void => {
      this.readRemainder();
      this.#end();
    };
    this.#stream
      .on('end', finish)
      .on('error', () => this.#end())
      .resume();
  }

  get isOpen(): boolean {
    return this.#open;
  }

  pause(): void {
    this.#stream.pause();
  }

  resume(): void {
    if (this.#open) this.#stream.resume();
  }

  /** Reads what an ordinary pipe can hold, paused or not, and so finds the end if the writers have gone. */
  readRemainder(): void {
    for (let total = 0; this.#open && !this.#stream.destroyed && total <= 2 * chunk.length;) {
      const count = readAvailable(this.fd, chunk);
      if (count === undefined) return;
      if (count === 0) return this.#end();
      total += count;
      this.onChunk(chunk.subarray(0, count));
    }
  }

  close(): void {
    this.#open = false;
    this.#stream.destroy();
  }

  #end(): void {
    if (!this.#open) return;
    this.close();
    this.onEnd();
  }
}
