import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';
import { ReadStream } from 'node:tty';
import { readAvailable, setNonBlocking } from '../os/descriptors.js';

// One buffer serves every command, since each chunk is dealt with before the next is read.
const chunk = Buffer.allocUnsafeSlow(64 * 1024);

/** A wake-up costs as much as hundreds of lines, so a command that keeps printing a little is read on a timer. */
const GATHER_MS = 10;
/** Above this much in one such period, the pipe might fill up and hold the command back. */
const GATHER_BELOW_BYTES = 24 * 1024;

/** Reads one of a command's outputs. It owns the descriptor. */
export class OutputReader {
  readonly #stream: Socket;
  #open = true;
  #paused = false;
  #gathering: NodeJS.Timeout | undefined;
  #period = { endsAt: 0, reads: 0, bytes: 0 };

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
      // A terminal holds too little to be left unread.
      if (!isTerminal && this.#isTrickling(count)) this.#setGathering(true);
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
    this.#paused = true;
    this.#setGathering(false);
  }

  resume(): void {
    if (!this.#paused) return;
    this.#paused = false;
    this.#setGathering(false);
  }

  /** Reads what an ordinary pipe can hold, paused or not, and so finds the end if the writers have gone. */
  readRemainder(): void {
    let total = 0;
    for (let count = 1; count > 0 && total <= 2 * chunk.length; total += count) count = this.#readOnce();
  }

  close(): void {
    this.#open = false;
    this.#setGathering(false);
    this.#stream.destroy();
  }

  /** Returns the number of bytes. */
  #readOnce(): number {
    const count = this.#open && !this.#stream.destroyed ? readAvailable(this.fd, chunk) : undefined;
    if (count === 0) this.#end();
    if (count) this.onChunk(chunk.subarray(0, count));
    return count ?? 0;
  }

  /** Whether the period that has just ended had several reads, and little in them. */
  #isTrickling(count: number): boolean {
    const period = this.#period;
    const now = performance.now();
    period.reads++;
    period.bytes += count;
    if (now < period.endsAt) return false;
    this.#period = { endsAt: now + GATHER_MS, reads: 0, bytes: 0 };
    return period.reads > 2 && period.bytes < GATHER_BELOW_BYTES;
  }

  #setGathering(wanted: boolean): void {
    const canRead = this.#open && !this.#paused;
    const gather = (): void => {
      const count = this.#readOnce();
      if (count === 0 || count >= 2 * GATHER_BELOW_BYTES) this.#setGathering(false);
    };
    clearInterval(this.#gathering);
    this.#gathering = canRead && wanted ? setInterval(gather, GATHER_MS) : undefined;
    if (canRead && !wanted) this.#stream.resume();
    else this.#stream.pause();
  }

  #end(): void {
    if (!this.#open) return;
    this.close();
    this.onEnd();
  }
}
