import { Script, createContext } from 'node:vm';

const SLICE_MS = 20;
const LONGEST_SLICE_MS = 1000;
/** A slice in which the process ran for less than this share says nothing about the record. */
const FAIR_SHARE = 0.6;
/** Less extra time than this is not worth another try. */
const NOTABLE_MS = 3;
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
 * Runs work in short slices and tells a hopeless record from a busy machine. Slices end by the wall clock, but
 * a record is judged by the processor time that it had.
 */
export class Slicer {
  #stretch = 1;
  #extraMs = 0;
  #chancesLeft = CHANCES;

  /**
   * Runs `task` until the slice ends. `hopeless` is the advice to give up on the record that it is stuck at.
   * `extraMs` is what that record has earned by its size, as far as that is known.
   */
  run(task: () => void, hasProgressed: () => boolean, extraMs: () => number): 'hopeless' | 'go on' {
    const before = process.cpuUsage();
    const sliceMs = Math.min(this.#stretch * SLICE_MS, LONGEST_SLICE_MS) + this.#stretch * this.#extraMs;
    if (!finishesWithin(Math.ceil(sliceMs), task) && !hasProgressed()) {
      const { user, system } = process.cpuUsage(before);
      const earnedMs = extraMs();
      if (earnedMs > this.#extraMs + NOTABLE_MS) this.#extraMs = earnedMs;
      else if ((user + system) / 1000 >= FAIR_SHARE * (SLICE_MS + this.#extraMs)) this.#chancesLeft--;
      else this.#stretch = Math.min(2 * this.#stretch, LONGEST_SLICE_MS / SLICE_MS);
      if (this.#chancesLeft > 0) return 'go on';
    }
    const hopeless = this.#chancesLeft === 0;
    this.#stretch = 1;
    this.#extraMs = 0;
    this.#chancesLeft = CHANCES;
    return hopeless ? 'hopeless' : 'go on';
  }
}
