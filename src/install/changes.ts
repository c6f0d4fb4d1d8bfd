import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../model/errors.js';

type Step = () => unknown;

const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Changes to a host, each with the step that takes it back. Modes are explicit, whatever the umask. */
export class Changes {
  readonly #undo: Step[] = [];
  readonly #tidy: Step[] = [];

  /** Runs the work whole or not at all. A signal does not cut it short, but has it undone. */
  static async apply<Result>(work: (changes: Changes) => Promise<Result>): Promise<Result> {
    const changes = new Changes();
    let interrupt: string | undefined;
    const hold = (signal: string): void => void (interrupt = signal);
    for (const signal of INTERRUPTS) process.on(signal, hold);
    try {
      const result = await work(changes);
      if (interrupt) throw new Error(`interrupted by ${interrupt}`);
      return result;
    } catch (cause) {
      const failures = await changes.#rollBack();
      const outcome = failures.map((failure) => `could not undo a change: ${failure}`).join('\n');
      throw new Error(`${messageOf(cause)}\n${outcome || 'The host is as it was.'}`, { cause });
    } finally {
      for (const signal of INTERRUPTS) process.off(signal, hold);
      for (const step of changes.#tidy.reverse()) await step();
    }
  }

  onUndo(step: Step): void {
    this.#undo.push(step);
  }

  /** Runs last, whether the changes stand or were undone. */
  atEnd(step: Step): void {
    this.#tidy.push(step);
  }

  makeFolder(path: string): void {
    if (fs.existsSync(path)) return;
    this.makeFolder(dirname(path));
    fs.mkdirSync(path);
    this.onUndo(() => fs.rmdirSync(path));
    fs.chmodSync(path, 0o755);
  }

  /** Fails if the name is taken. */
  createFile(path: string, content: string | Buffer): void {
    this.makeFolder(dirname(path));
    fs.writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    this.onUndo(() => fs.rmSync(path));
    writeWithMode(path, content, 0o644);
  }

  /** Keeps the file's owner and mode, and any symlink that leads to it. */
  replaceFile(path: string, content: Buffer): void {
    const before = fs.readFileSync(path);
    replaceInOneStep(path, content);
    this.onUndo(() => replaceInOneStep(path, before));
  }

  rename(from: string, to: string): void {
    fs.renameSync(from, to);
    this.onUndo(() => fs.renameSync(to, from));
  }

  link(path: string, target: string): void {
    this.makeFolder(dirname(path));
    fs.symlinkSync(target, path);
    this.onUndo(() => fs.unlinkSync(path));
  }

  unlink(path: string): void {
    const target = fs.readlinkSync(path);
    fs.unlinkSync(path);
    this.onUndo(() => fs.symlinkSync(target, path));
  }

  async #rollBack(): Promise<string[]> {
    const failures: string[] = [];
    for (const step of this.#undo.reverse()) {
      try {
        await step();
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    return failures;
  }
}

export function writeWithMode(path: string, content: string | Buffer, mode: number): void {
  fs.writeFileSync(path, content, { mode });
  fs.chmodSync(path, mode);
}

function replaceInOneStep(path: string, content: Buffer): void {
  const real = fs.realpathSync(path);
  const { uid, gid, mode } = fs.statSync(real);
  const draft = `${real}.${process.pid}.new`;
  try {
    fs.writeFileSync(draft, content, { flag: 'wx', mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, real);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
