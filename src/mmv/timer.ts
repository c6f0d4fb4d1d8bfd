import { SEMANTICS_CODES } from '../model/metric.js';
import { parseUnits } from '../model/units.js';
import { cellAt, type Cell } from './cells.js';
import { refuse } from './check.js';
import {
  warnOfUnknownMetricOptions,
  type Declaration,
  type Instances,
  type LabelNames,
  type Metric,
  type MetricOptions,
} from './declaration.js';
import { ElapsedCell, wallMicroseconds } from './elapsed-cell.js';
import { Tracked, type Site } from './site.js';

export interface Interval extends Disposable {
  /** Ends it, the first time that it is called. */
  stop(): void;
}

export interface Timer {
  /** Any number of intervals may be open at once, and each counts in full. */
  start(): Interval;
  /** Times a function until it returns or throws, or until the promise that it returns settles. */
  time<Result>(work: () => Result): Result;
  /** Adds time that was measured elsewhere. */
  add(milliseconds: number): void;
  /** The total in microseconds, as of the last change. */
  get(): bigint;
}

export interface TimerOptions<Given extends Instances, By extends LabelNames> extends MetricOptions<
  Given,
  By
> {
  /**
   * Shows time passing while an interval is open, which suits long jobs. A fetch at the very moment of a start or
   * stop can then read too low or too high. By default an interval counts once it ends, and the total never falls.
   */
  readonly live?: boolean;
}

/** The time spent on something, as a counter of microseconds. */
export function timer<const Given extends Instances = undefined, const By extends LabelNames = undefined>(
  options: TimerOptions<Given, By>,
): Declaration<Metric<Timer, Given, By>> {
  warnOfUnknownMetricOptions('timer', options, ['live']);
  return {
    options,
    parts: [{ type: 'elapsed', semantics: SEMANTICS_CODES.counter, units: parseUnits('usec') }],
    exclusive: options.live,
    bind: (site) => (options.live ? new LiveTimerHandle(site) : new TimerHandle(site)),
  };
}

function interval(end: () => void): Interval {
  let isOpen = true;
  const stop = (): void => {
    if (isOpen) end();
    isOpen = false;
  };
  return { stop, [Symbol.dispose]: stop };
}

class TimerHandle implements Timer {
  private readonly total: Tracked<Cell>;
  /** The part of a microsecond not yet counted, so that very short intervals add up too. */
  private remainder = 0;

  constructor(site: Site) {
    this.total = new Tracked(site, (memory, slots) => cellAt(memory, slots[0].at, 'i64', site.shared));
  }

  start(): Interval {
    const began = performance.now();
    return interval(() => this.add(performance.now() - began));
  }

  time<Result>(work: () => Result): Result {
    const running = this.start();
    let result: Result | undefined;
    try {
      result = work();
      return result instanceof Promise ? (result.finally(() => running.stop()) as Result) : result;
    } finally {
      if (!(result instanceof Promise)) running.stop();
    }
  }

  add(milliseconds: number): void {
    if (!Number.isFinite(milliseconds) || milliseconds < 0)
      refuse(`cannot add ${milliseconds} ms to a timer`);
    const microseconds = this.remainder + milliseconds * 1000;
    const whole = Math.floor(microseconds);
    this.remainder = microseconds - whole;
    this.total.get().add(whole);
  }

  get(): bigint {
    return BigInt(this.total.ifPresent()?.get() ?? 0);
  }
}

/** The file can show only one interval running, so the time of the others joins the total at each start and stop. */
class LiveTimerHandle extends TimerHandle {
  private readonly cell: Tracked<ElapsedCell>;
  private running = 0;
  private settledAt = 0;

  constructor(site: Site) {
    super(site);
    this.cell = new Tracked(site, (memory, slots) => new ElapsedCell(memory, slots[0].at));
  }

  override start(): Interval {
    this.settle(+1);
    return interval(() => this.settle(-1));
  }

  private settle(change: number): void {
    const now = performance.now();
    const accrued = Math.round(this.running * (now - this.settledAt) * 1000);
    this.settledAt = now;
    this.running += change;
    const cell = this.cell.get();
    cell.set(cell.get() + BigInt(accrued), BigInt(this.running > 0 ? wallMicroseconds() : 0));
  }
}
