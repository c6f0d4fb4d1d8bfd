import * as fs from 'node:fs';
import { readPrivate } from '../os/state-file.js';

const { O_APPEND, O_NOFOLLOW, O_WRONLY } = fs.constants;
const VERSION = 1;
/** Below this, writing the state file afresh would cost more than it saves. */
const LEAST_LIMIT_BYTES = 256 * 1024;

/**
 * What has changed since a state file was written: one line of JSON for each commit. The first line names that
 * very file by its size and time, so the rest is void once the file has been removed or replaced.
 */
export class AppendedRecords {
  private readonly path: string;
  #bytes = 0;
  #limit = 0;
  #heading = '';

  constructor(private readonly statePath: string) {
    this.path = `${statePath}.appended`;
  }

  /** Whether the state file should be written afresh, which keeps the cost of saving within twice that of the records. */
  get isLong(): boolean {
    return this.#bytes > this.#limit;
  }

  /** As far as they are whole: a full disk or a power cut may have torn one. Throws `UnreadableState`. */
  read(): unknown[] {
    const [heading, ...lines] = readPrivate(this.path)?.split('\n').slice(0, -1) ?? [];
    const records: unknown[] = [];
    if (heading !== headingFor(fs.statSync(this.statePath))) return records;
    try {
      for (const line of lines) records.push(JSON.parse(line));
    } catch {
      // What follows a torn record builds on it.
    }
    return records;
  }

  /** Call it when the state file has been written afresh. */
  restart(): void {
    fs.rmSync(this.path, { force: true });
    const stats = fs.statSync(this.statePath);
    this.#heading = `${headingFor(stats)}\n`;
    this.#limit = Math.max(LEAST_LIMIT_BYTES, stats.size);
    this.#bytes = 0;
  }

  /** Once this returns, the record outlasts a kill. The file is not kept open, as there may be thousands. */
  append(record: object): void {
    const isFirst = this.#bytes === 0;
    const bytes = Buffer.from(`${isFirst ? this.#heading : ''}${JSON.stringify(record)}\n`);
    const fd = fs.openSync(this.path, isFirst ? 'wx' : O_WRONLY | O_APPEND | O_NOFOLLOW, 0o600);
    try {
      fs.writeFileSync(fd, bytes);
      this.#bytes += bytes.length;
    } finally {
      fs.closeSync(fd);
    }
  }
}

function headingFor({ size, mtimeMs }: fs.Stats): string {
  return JSON.stringify({ version: VERSION, size, mtimeMs });
}
