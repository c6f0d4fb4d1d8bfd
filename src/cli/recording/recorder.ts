import type { Metric, Reading, Sample, Value } from '../../archive/index.js';
import { ConnectionError } from '../../client/channel.js';
import type { PmcdClient } from '../../client/connection.js';
import { messageOf } from '../../model/errors.js';
import { addStamps, compareStamps, stampFromMs, type Stamp } from '../../model/stamp.js';
import { lostEnding, type Ending } from '../../client/ending.js';
import type { Fetched, RemoteRun } from '../../client/remote-run.js';
import type { Recording } from './open.js';

const TICK_MS = 250;
/** A timer this late means that the process or its machine was suspended. */
const SUSPENDED_MS = 3000;

/** Writes a run to its archive. Each record is flushed at once, so a kill loses nothing that was shown. */
export class Recorder {
  #client?: PmcdClient;
  #timers: NodeJS.Timeout[] = [];
  #sampling?: Promise<void>;
  #failure?: string;
  /** The last record's stamp, which is by pmcd's clock, and when it was written, by ours. */
  #last = { stamp: { sec: 0, nsec: 0 }, at: 0 };
  #awakeAt = Infinity;

  /** After `onFailure`, nothing more is recorded and `close` gives the reason. */
  constructor(
    private readonly recording: Recording,
    private readonly intervalMs: number,
    private readonly onFailure: () => void,
  ) {}

  /** Begins with a run that has just started, or goes on with one after `interrupt`. */
  async attach({ agent, command }: RemoteRun): Promise<void> {
    const { stamp } = await agent.client.fetch([agent.pmids.state]);
    this.#client = agent.client;
    const { state, line, stderr, partial, nuls } = this.recording.metrics;
    // pmlogextract drops the descriptor of a metric that is in no record, even if events need it.
    const parameters = [line, stderr, partial, ...(nuls ? [nuls] : [])].map(
      (metric) => [metric, null] as const,
    );
    this.#write(stamp, [this.#own(state, 'running'), ...parameters]);
    this.#timers = [setInterval(() => void this.#sample(), this.intervalMs)];
    // A requested run waits for us, so only an always-on source can leave a gap.
    if (command.start !== 'request') {
      this.#awakeAt = Date.now();
      this.#timers.push(setInterval(() => this.#noticeSuspend(true), TICK_MS));
    }
    await this.#sample();
  }

  writeEvents({ stamp, events }: Fetched): void {
    this.#noticeSuspend();
    this.#write(stamp, [this.#own(this.recording.metrics.firehose, events)]);
  }

  /** Marks that the connection is lost. */
  async interrupt(): Promise<void> {
    await this.#detach();
    this.#markGap(Date.now(), 'lost');
  }

  /** Records the ending, and returns the one to report, which is another if the recording failed. */
  async close(ending: Ending): Promise<Ending> {
    await this.#sampling;
    await this.#sample();
    await this.#detach();
    const { state, status, message } = this.recording.metrics;
    const why = ending.complaint === undefined ? [] : [this.#own(message, ending.complaint)];
    this.#write(this.#stampAt(Date.now()), [
      this.#own(state, ending.state),
      this.#own(status, ending.status),
      ...why,
    ]);
    this.#attempt(() => this.recording.archive.close());
    return this.#failure === undefined ? ending : lostEnding(`cannot record: ${this.#failure}`);
  }

  async #detach(): Promise<void> {
    for (const timer of this.#timers.splice(0)) clearInterval(timer);
    this.#client = undefined;
    await this.#sampling;
    this.#awakeAt = Infinity;
  }

  /** If the last sample has not been answered yet, it is used rather than asking for another. */
  #sample(): Promise<void> {
    return (this.#sampling ??= this.#takeSample().finally(() => (this.#sampling = undefined)));
  }

  async #takeSample(): Promise<void> {
    try {
      const taken = this.#client && (await this.recording.sampler.take(this.#client));
      this.#noticeSuspend();
      if (taken) this.#write(taken.stamp, taken.sample);
    } catch (error) {
      // The run notices a lost connection for itself.
      if (!(error instanceof ConnectionError)) this.#fail(error);
    }
  }

  #noticeSuspend(isTick = false): void {
    const suspended = Date.now() - this.#awakeAt > SUSPENDED_MS;
    if (suspended) this.#markGap(this.#awakeAt, 'running');
    if (suspended || isTick) this.#awakeAt = Date.now();
  }

  /** A mark is stamped just after the last record. So a record at `watchedUntil` goes first, to start the gap there. */
  #markGap(watchedUntil: number, state: string): void {
    this.#write(this.#stampAt(watchedUntil), [this.#own(this.recording.metrics.state, state)], watchedUntil);
    this.#attempt(() => this.recording.archive.mark());
  }

  #own(metric: Metric, value: Value): [Metric, Reading] {
    return [metric, [[this.recording.instance, value]]];
  }

  #stampAt(ourTime: number): Stamp {
    return addStamps(this.#last.stamp, stampFromMs(Math.max(ourTime - this.#last.at, 0)));
  }

  #write(given: Stamp, sample: Sample, at = Date.now()): void {
    // Samples and events can cross on their way here, and a clock can be set back.
    const stamp = compareStamps(given, this.#last.stamp) > 0 ? given : this.#last.stamp;
    this.#last = { stamp, at };
    this.#attempt(() => {
      this.recording.archive.write(stamp, sample);
      this.recording.archive.flush();
    });
  }

  #attempt(step: () => void): void {
    try {
      if (this.#failure === undefined) step();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= messageOf(error);
    this.onFailure();
  }
}
