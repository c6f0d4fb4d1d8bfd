import { Script, createContext } from 'node:vm';

const SLICE_MS = 20;
const LONGEST_SLICE_MS = 1000;
const MS_PER_BYTE = 50 / 2 ** 20;
/** A row that takes longer than this earns its record no more time. */
const MS_PER_ROW = 0.5;
const MOST_FOR_ROWS_MS = 2000;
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

function processCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** What is known of the record that a task is stuck at. */
export interface Effort {
  readonly bytes: number;
  /** How many times a metric has looked at one of its rows. */
  readonly rows: number;
}

/**
 * Runs work in short slices and tells a hopeless record from a busy machine. Slices end by the wall clock, but
 * a record is judged by the processor time that it had. A large one gets longer slices, and so does one that gets
 * through more rows with each.
 */
export class Slicer {
  /** What the record at hand has earned. */
  #fairMs = SLICE_MS;
  /** Makes up for a busy machine. */
  #stretch = 1;
  #mostRows = 0;
  #chancesLeft = CHANCES;

  constructor(private readonly cpuMs: () => number = processCpuMs) {}

  /** Runs `task` until the slice ends. `hopeless` is the advice to give up on the record that it is stuck at. */
  run(task: () => void, hasProgressed: () => boolean, effort: () => Effort): 'hopeless' | 'go on' {
    const before = this.cpuMs();
    const sliceMs = Math.min(this.#stretch * this.#fairMs, LONGEST_SLICE_MS + 2 * (this.#fairMs - SLICE_MS));
    if (!finishesWithin(Math.ceil(sliceMs), task) && !hasProgressed()) {
      this.#judge(this.cpuMs() - before, effort());
      if (this.#chancesLeft > 0) return 'go on';
    }
    const hopeless = this.#chancesLeft === 0;
    this.#fairMs = SLICE_MS;
    this.#stretch = 1;
    this.#mostRows = 0;
    this.#chancesLeft = CHANCES;
    return hopeless ? 'hopeless' : 'go on';
  }

  #judge(cpuMs: number, { bytes, rows }: Effort): void {
    const bySize = SLICE_MS + bytes * MS_PER_BYTE;
    const isGettingOn = rows > this.#mostRows && rows * MS_PER_ROW > cpuMs;
    const earnedMs = Math.max(bySize, isGettingOn ? Math.min(2 * this.#fairMs, MOST_FOR_ROWS_MS) : 0);
    this.#mostRows = Math.max(this.#mostRows, rows);
    if (earnedMs > this.#fairMs + NOTABLE_MS) {
      this.#fairMs = earnedMs;
      this.#chancesLeft = CHANCES;
    } else if (cpuMs >= FAIR_SHARE * this.#fairMs) this.#chancesLeft--;
    else this.#stretch *= 2;
  }
}
