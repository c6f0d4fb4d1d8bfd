import { fork, type ChildProcess } from 'node:child_process';
import { PARSER_HEAP_MIB, PROGRAMS } from '../os/programs.js';
import type { FileContents } from './configuration.js';
import { errorAt } from './problem.js';
import type { SourceFile } from './scan.js';

const LIMITS = { heapMiB: PARSER_HEAP_MIB, seconds: 60 };

/** A process that parses one file at a time, so that the agent spends neither its loop nor its memory on that. */
export class ParserProcess {
  readonly #child: ChildProcess;
  /** The signal, status or error that ended it. */
  readonly #ended: Promise<unknown>;

  constructor(private readonly limits = LIMITS) {
    this.#child = fork(PROGRAMS.parser.path, {
      execArgv: [`--max-old-space-size=${limits.heapMiB}`],
      serialization: 'advanced',
      stdio: 'ignore',
      // User `pcp` can write the agent's own folder.
      cwd: '/',
    });
    this.#ended = new Promise((resolve) => {
      this.#child.on('error', resolve).on('exit', (status, signal) => resolve(signal ?? `status ${status}`));
    });
  }

  get isAlive(): boolean {
    const { connected, killed, exitCode, signalCode } = this.#child;
    return connected && !killed && exitCode === null && signalCode === null;
  }

  /** A file that is too costly gets an error as its contents. Rejects for trouble that may pass, or if aborted. */
  async parse(file: SourceFile, signal: AbortSignal): Promise<FileContents> {
    const { heapMiB, seconds } = this.limits;
    let timer: NodeJS.Timeout | undefined;
    const close = (): void => this.close();
    signal.addEventListener('abort', close);
    return new Promise<FileContents>((resolve, reject) => {
      const refuse = (cost: string): void => {
        close();
        const message = `reading it takes over ${cost}`;
        const problem = errorAt({ file: file.path, line: 1 }, message, 'split it, or simplify its patterns');
        resolve({ commands: [], rules: [], problems: [problem] });
      };
      timer = setTimeout(() => refuse(`${seconds} s`), seconds * 1000);
      void this.#ended.then((cause) => {
        // This is how Node ends when its heap is full.
        if (cause === 'SIGABRT') return refuse(`${heapMiB} MiB`);
        reject(cause instanceof Error ? cause : new Error(`the parser ended with ${String(cause)}`));
      });
      // If it has gone, its ending says more than the broken channel does.
      if (this.isAlive) this.#child.once('message', resolve).send(file, () => {});
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener('abort', close);
    });
  }

  close(): void {
    // One that never started has no pid, and a signal must not go astray.
    if (this.#child.pid !== undefined) this.#child.kill('SIGKILL');
  }
}
