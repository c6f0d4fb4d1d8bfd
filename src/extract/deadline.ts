import { Script, createContext } from 'node:vm';

const SLICE_MS = 20;
const LONGEST_SLICE_MS = 1000;
/** A slice in which the process ran for less than this says nothing about the line. */
const FAIR_CHANCE_MS = 12;
/** One slice could have gone to the garbage collector. */
const CHANCES = 2;

// A script's timeout is the only way to interrupt a regex on this thread.
const CALL = new Script('task()');
/** Made on first use, as an agent with only classic commands never needs it. */
let context: { task?: () => void } | undefined;

/** Whether the task ended in time. One that did not was cut off anywhere, without its `finally` blocks. */
export function finishesWithin(ms: number, task: () => void): boolean {
  context ??= createContext();
  context.task = task;
  try {
    CALL.runInContext(context, { timeout: ms });
    return true;
  } catch (error) {
    // This error belongs to the script's context, so it is no instance of our `Error`.
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    context.task = undefined;
  }
}

/**
 * Runs work in short slices and tells a hopeless line from a busy machine. Slices end by the wall clock, but
 * a line is judged by the processor time that it had.
 */
export class Slicer {
  #sliceMs = SLICE_MS;
  #chancesLeft = CHANCES;

  /** Runs `task` until the slice ends. `hopeless` is the advice to give up on the line that it is stuck at. */
  run(task: () => void, hasProgressed: () => boolean): 'hopeless' | 'go on' {
    const before = process.cpuUsage();
    if (!finishesWithin(this.#sliceMs, task) && !hasProgressed()) {
      const { user, system } = process.cpuUsage(before);
      if ((user + system) / 1000 >= FAIR_CHANCE_MS) this.#chancesLeft--;
      else this.#sliceMs = Math.min(2 * this.#sliceMs, LONGEST_SLICE_MS);
      if (this.#chancesLeft > 0) return 'go on';
    }
    const hopeless = this.#chancesLeft === 0;
    this.#sliceMs = SLICE_MS;
    this.#chancesLeft = CHANCES;
    return hopeless ? 'hopeless' : 'go on';
  }
}
