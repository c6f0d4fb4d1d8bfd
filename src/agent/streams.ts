import { LineQueue } from '../queue/line-queue.js';
import type { SourceObserver } from './always-on/sources.js';
import { auditEnd, auditStart } from './audit.js';
import type { Entry, Registry } from './registry.js';
import type { RunServices } from './requested-run.js';
import { Subscription } from './subscription.js';

/** The lines of always-on sources: one dropping queue for each, shared by its readers. */
export class Streams {
  readonly #queues = new Map<Entry, LineQueue>();

  constructor(
    private readonly registry: Registry,
    private readonly services: RunServices,
  ) {}

  subscribe(entry: Entry): Subscription {
    return new Subscription(entry, this.#queueOf(entry), this.services.log);
  }

  /** What the sources report to. */
  readonly observer: SourceObserver = {
    started: ({ name, user }, pid) => {
      this.registry.find(name)?.countStart();
      auditStart(this.services.log, { command: name, user, pid });
    },
    output: ({ name }, bytes, kind, stream) => {
      const entry = this.registry.find(name);
      if (!entry) return;
      const queue = this.#queueOf(entry);
      queue.write(this.services.pmids[stream], bytes);
      if (kind === 'tail') queue.flush();
    },
    ended: ({ name, user }, ending) => {
      this.registry.find(name)?.countEnd(ending);
      auditEnd(this.services.log, { command: name, user }, ending);
    },
    failed: ({ name }, ending) => this.registry.find(name)?.countOutcome(ending),
  };

  #queueOf(entry: Entry): LineQueue {
    const { budget, pmids } = this.services;
    const queue =
      this.#queues.get(entry) ??
      new LineQueue({ budget, overflow: 'drop', partialPmid: pmids.partial, total: entry.output });
    this.#queues.set(entry, queue);
    return queue;
  }
}
