import type { BatchKind } from '../lines/splitter.js';
import { COMMIT_MS } from './worker/protocol.js';

const FULL_BYTES = 512 * 1024;

/**
 * Joins a busy command's lines on their way to a worker. Waking it costs as much as hundreds of lines, and it would not
 * commit them any sooner.
 */
export class Outbox {
  #lines: Buffer[] = [];
  #size = 0;
  #sentAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (kind: BatchKind, parts: readonly Buffer[]) => void) {}

  /** It keeps the bytes, and not a copy. */
  add(bytes: Buffer, kind: BatchKind): void {
    if (kind !== 'lines') {
      this.flush();
      return this.send(kind, [bytes]);
    }
    this.#lines.push(bytes);
    this.#size += bytes.length;
    const waitMs = this.#sentAt + COMMIT_MS - performance.now();
    if (waitMs <= 0 || this.#size >= FULL_BYTES) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), waitMs);
  }

  flush(): void {
    const lines = this.#lines;
    if (lines.length === 0) return;
    this.clear();
    this.#sentAt = performance.now();
    this.send('lines', lines);
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#lines = [];
    this.#size = 0;
  }
}
