// A wake-up costs as much as hundreds of lines. So a command that keeps printing is not read at each write: its output
// gathers in the pipe until that should be nearly half full, or until a fetch has woken the agent anyway. Output that is rare,
// or too fast for any pause, is read as it comes.
import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';
import { ReadStream } from 'node:tty';
import { readAvailable, setNonBlocking } from '../os/descriptors.js';
import { PipeSize } from './pipe-size.js';

// One buffer serves every command, since each chunk is dealt with before the next is read.
const chunk = Buffer.allocUnsafeSlow(64 * 1024);

/** The pace of a command is judged over this long, or this many reads. */
const [SAMPLE_MS, SAMPLE_READS] = [10, 5];
const MIN_GATHER_MS = 1;
/** A line is stamped when it is read, so this is also how late a stamp can be. */
const MAX_GATHER_MS = 40;
/**
 * How full a pipe should be when it is read. Writes that each take a page can fill it at half its size, so aiming below
 * half leaves such a command room to speed up.
 */
const FILL = 0.4;

interface Gathering {
  readonly since: number;
  readonly ms: number;
  readonly timer: NodeJS.Timeout;
  /** How much has been read so far. A pause can interrupt the reading. */
  bytes: number;
  /** Its reading met a pause. The clock cannot tell that, as a timer may fire early. */
  isOverdue: boolean;
}

const gatherers = new Map<OutputReader, Gathering>();

/** Reads the outputs that have gathered for a while, which saves them a wake-up of their own. */
export function readGatheredOutput(): void {
  if (gatherers.size === 0) return;
  const now = performance.now();
  gatherers.forEach(
    ({ since, ms }, reader) => now - since >= Math.min(ms / 2, SAMPLE_MS) && reader.readGathered(),
  );
}

/** Reads one of a command's outputs. It owns the descriptor. */
export class OutputReader {
  readonly #socket: Socket;
  readonly #pipe: PipeSize;
  #open = true;
  #paused = false;
  #sample = { since: 0, reads: 0, bytes: 0 };

  /** `onChunk` is lent the bytes. `onEnd` is called when every writer has gone, but not after `close`. */
  constructor(
    private readonly fd: number,
    isTerminal: boolean,
    private readonly onChunk: (bytes: Buffer) => void,
    private readonly onEnd: () => void,
  ) {
    setNonBlocking(fd);
    this.#pipe = new PipeSize(fd);
    const callback = (count: number): boolean => {
      onChunk(chunk.subarray(0, count));
      // A terminal holds too little to be left unread.
      if (!isTerminal) this.#judgePace(count);
      return true;
    };
    const options: SocketConstructorOpts & { onread: OnReadOpts } = { onread: { buffer: chunk, callback } };
    this.#socket = isTerminal ? new ReadStream(fd, options) : new Socket({ ...options, fd, writable: false });
    // Node stops at a terminal's hang-up even if bytes remain, so the end is read out before it is believed.
    const finish = (): void => {
      this.readRemainder();
      this.#end();
    };
    this.#socket
      .on('end', finish)
      .on('error', () => this.#end())
      .resume();
  }

  get isOpen(): boolean {
    return this.#open;
  }

  pause(): void {
    this.#paused = true;
    this.#socket.pause();
  }

  resume(): void {
    if (!this.#paused) return;
    this.#paused = false;
    const gathering = gatherers.get(this);
    if (!gathering) this.#readAsItComes();
    else if (gathering.isOverdue || gathering.bytes > 0) setImmediate(() => this.readGathered());
  }

  /** Reads one chunk, and says whether it was full. The end is left for the loop to find. */
  pull(): boolean {
    const count = this.#socket.destroyed ? undefined : readAvailable(this.fd, chunk);
    if (!count) return false;
    const gathering = gatherers.get(this);
    if (gathering) gathering.bytes += count;
    this.onChunk(chunk.subarray(0, count));
    return count === chunk.length;
  }

  /** Reads what the pipe can hold, paused or not, and so finds the end if the writers have gone. */
  readRemainder(): void {
    const most = this.#pipe.bytes + chunk.length;
    for (let total = 0, count = 1; count > 0 && total <= most; total += count) count = this.#readOnce();
  }

  readGathered(): void {
    const gathering = gatherers.get(this);
    if (!gathering) return;
    const capacity = this.#pipe.bytes;
    for (
      let count = chunk.length;
      count === chunk.length && gathering.bytes < capacity;
      gathering.bytes += count
    ) {
      gathering.isOverdue = this.#paused;
      if (this.#paused) return;
      count = this.#readOnce();
    }
    // A full pipe held the command back, so its pace is not known.
    if (gathering.bytes === 0 || gathering.bytes >= capacity) this.#readAsItComes();
    else this.#gather(gathering.bytes / (performance.now() - gathering.since));
  }

  close(): void {
    this.#open = false;
    this.#stopGathering();
    this.#pipe.repay();
    this.#socket.destroy();
  }

  /** Returns the number of bytes. */
  #readOnce(): number {
    const count = this.#open && !this.#socket.destroyed ? readAvailable(this.fd, chunk) : undefined;
    if (count === 0) this.#end();
    if (count) this.onChunk(chunk.subarray(0, count));
    return count ?? 0;
  }

  #judgePace(count: number): void {
    const sample = this.#sample;
    const now = performance.now();
    sample.reads++;
    sample.bytes += count;
    if (now - sample.since < SAMPLE_MS && sample.reads < SAMPLE_READS) return;
    this.#sample = { since: now, reads: 0, bytes: 0 };
    if (sample.reads > 2) this.#gather(sample.bytes / (now - sample.since));
  }

  #gather(bytesPerMs: number): void {
    if (!this.#open) return;
    this.#pipe.need((MAX_GATHER_MS * bytesPerMs) / FILL);
    const ms = Math.min((FILL * this.#pipe.bytes) / bytesPerMs, MAX_GATHER_MS);
    if (ms < MIN_GATHER_MS) return this.#readAsItComes();
    this.#stopGathering();
    this.#socket.pause();
    gatherers.set(this, {
      since: performance.now(),
      ms,
      bytes: 0,
      isOverdue: false,
      timer: setTimeout(() => this.readGathered(), ms),
    });
  }

  #readAsItComes(): void {
    this.#stopGathering();
    this.#sample = { since: performance.now(), reads: 0, bytes: 0 };
    if (this.#open && !this.#paused) this.#socket.resume();
  }

  #stopGathering(): void {
    clearTimeout(gatherers.get(this)?.timer);
    gatherers.delete(this);
  }

  #end(): void {
    if (!this.#open) return;
    this.close();
    this.onEnd();
  }
}
