import { LARGEST_PIPE_BYTES, resizePipe } from '../os/descriptors.js';
import type { Budget } from '../queue/budget.js';

const USUAL_BYTES = 64 * 1024;
/** A pipe shrinks again when it has not needed its room for this long. */
const LOAN_MS = 1000;

let budget: Budget | undefined;

/** Lets the pipes of busy commands grow, at the expense of this budget. Until then none does. */
export function growPipesWithin(memory: Budget): void {
  budget = memory;
}

/** The size of a command's pipe. While it is above the usual, all of it counts against the budget. */
export class PipeSize {
  #loan: { readonly bytes: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(private readonly fd: number) {}

  get bytes(): number {
    return this.#loan?.bytes ?? USUAL_BYTES;
  }

  /** Grows towards this size, unless it has grown already. */
  need(wanted: number): void {
    if (!budget || wanted <= USUAL_BYTES) return;
    if (this.#loan) return void this.#loan.timer.refresh();
    // The kernel knows only powers of two.
    const power = Math.min(Math.ceil(Math.log2(wanted)), Math.floor(Math.log2(budget.lendableBytes)));
    const bytes = Math.min(2 ** power, LARGEST_PIPE_BYTES);
    if (!(bytes > USUAL_BYTES && resizePipe(this.fd, bytes))) return;
    budget.lend(bytes);
    const timer = setInterval(() => resizePipe(this.fd, USUAL_BYTES) && this.repay(), LOAN_MS);
    this.#loan = { bytes, timer };
  }

  /** Call before the pipe is closed. */
  repay(): void {
    if (!this.#loan) return;
    clearInterval(this.#loan.timer);
    budget?.takeBack(this.#loan.bytes);
    this.#loan = undefined;
  }
}
