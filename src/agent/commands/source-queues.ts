import { failedToStart } from '../../process/ending.js';
import { LineQueue } from '../../queue/line-queue.js';
import type { SourceObserver } from '../always-on/sources.js';
import { auditEnd, auditStart, rightsOf } from '../audit.js';
import type { RunServices } from '../clients/run.js';
import { Subscription } from '../clients/subscription.js';
import type { CommandInstance } from './instance.js';
import type { Registry } from './registry.js';

/** The lines of always-on sources: one dropping queue for each, shared by its readers. */
export class SourceQueues {
  readonly #queues = new Map<CommandInstance, LineQueue>();

  constructor(
    private readonly registry: Registry,
    private readonly services: RunServices,
    private readonly onReader: (instance: CommandInstance) => void,
  ) {}

  subscribe(instance: CommandInstance): Subscription {
    const subscription = new Subscription(instance, this.#queueOf(instance), this.services);
    this.onReader(instance);
    return subscription;
  }

  /** What the sources report to. */
  readonly observer: SourceObserver = {
    started: (command, pid) => {
      this.registry.find(command.name)?.countStart();
      auditStart(this.services.log, { command: command.name, ...rightsOf(command), pid });
    },
    output: ({ name }, bytes, kind, stream) => {
      const instance = this.registry.find(name);
      if (!instance) return;
      const queue = this.#queueOf(instance);
      queue.write(this.services.pmids[stream], bytes);
      if (kind === 'tail') queue.flush();
    },
    ended: (command, ending) => {
      this.registry.find(command.name)?.countEnd(ending);
      auditEnd(this.services.log, { command: command.name, ...rightsOf(command) }, ending);
    },
    isWatched: ({ name }) => {
      const instance = this.registry.find(name);
      return !!instance && (this.#queues.get(instance)?.readerCount ?? 0) > 0;
    },
    unwatched: ({ name }, counts) => {
      const output = this.registry.find(name)?.output;
      if (output) for (const key of ['lines', 'bytes', 'split'] as const) output[key] += counts[key];
    },
    notice: ({ name, action }, message, isFailure) => {
      const instance = this.registry.find(name);
      this.services.log.runs.warn(message, { command: name });
      if (!instance || !isFailure) return;
      // Following has no exit status of its own.
      if (action.kind === 'follow') instance.countOutcome(failedToStart(message));
      else instance.failures++;
    },
  };

  #queueOf(instance: CommandInstance): LineQueue {
    const { budget, pmids } = this.services;
    const queue =
      this.#queues.get(instance) ??
      new LineQueue({ budget, overflow: 'drop', partialPmid: pmids.partial, total: instance.output });
    this.#queues.set(instance, queue);
    return queue;
  }
}
