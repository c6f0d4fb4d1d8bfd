import type { Command } from '../../config/command.js';
import { isFailure, type Ending } from '../../process/ending.js';
import { OutputCounts } from '../../queue/line-queue.js';

/** A command as a PCP instance, with its totals over all clients. A name keeps its instance through every reload. */
export class CommandInstance {
  readonly output = new OutputCounts();
  running = 0;
  starts = 0;
  failures = 0;
  refused = 0;
  lastStatus: number | undefined;
  /** Seconds since the epoch. */
  lastSuccess: number | undefined;

  constructor(
    readonly id: number,
    readonly name: string,
    public command: Command,
  ) {}

  get isAlwaysOn(): boolean {
    return this.command.start.kind !== 'request';
  }

  countStart(): void {
    this.starts++;
    this.running++;
  }

  countEnd(ending: Ending): void {
    this.running--;
    this.countOutcome(ending);
  }

  /** A run that was stopped on purpose neither failed nor succeeded. */
  countOutcome(ending: Ending): void {
    this.lastStatus = ending.status;
    if (isFailure(ending)) this.failures++;
    else if (ending.state === 'exited') this.lastSuccess = Math.floor(Date.now() / 1000);
  }
}
