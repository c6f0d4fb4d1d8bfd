import { packPmid } from '../model/ids.js';
import type { Client, InstanceDomain } from '../pmda/index.js';
import { Budget } from '../queue/budget.js';
import type { StopCause } from '../process/ending.js';
import { Dispatcher } from './dispatcher.js';
import type { Flags } from './flags.js';
import type { Log } from './log.js';
import { PARAMETER_IDS } from './metrics/parameter-ids.js';
import { Permissions } from './permissions.js';
import type { Entry, Registry } from './registry.js';
import type { RunServices } from './requested-run.js';
import { RunLimits } from './run-limits.js';
import { Session } from './session.js';
import { Streams } from './streams.js';

const CLIENT_LEFT: StopCause = { state: 'stopped', message: 'the client left' };
const SOURCE_REMOVED: StopCause = { state: 'refused', message: 'it is no longer an always-on source' };
const AGENT_STOPPING: StopCause = { state: 'stopped', message: 'the agent is stopping' };

/** Clients and their runs: what happens on a store, a fetch, a departure, a reload and the way out. */
export class Switchboard {
  readonly streams: Streams;
  readonly #sessions = new Map<Client, Session>();
  readonly #permissions: Permissions;
  readonly #limits: RunLimits;
  readonly #dispatcher: Dispatcher;

  /** A client still sees a removed command that it has used, so that its run can finish. */
  readonly commands: InstanceDomain<Entry> = {
    serial: 0,
    help: 'The configured commands',
    list: (client) => {
      const used = [...(this.#sessions.get(client)?.entries ?? [])];
      return [...this.registry.entries, ...used.filter((entry) => !this.registry.isConfigured(entry))];
    },
  };

  constructor(
    private readonly registry: Registry,
    flags: Flags,
    private readonly log: Log,
  ) {
    const pmidOf = (parameter: keyof typeof PARAMETER_IDS): number =>
      packPmid(flags.domain, PARAMETER_IDS[parameter]);
    const pmids = { stdout: pmidOf('stdout'), stderr: pmidOf('stderr'), partial: pmidOf('partial') };
    const services: RunServices = {
      budget: new Budget(flags.memory),
      pmids,
      log,
      stallLimitMs: flags.stallLimit,
    };
    this.streams = new Streams(registry, services);
    this.#permissions = new Permissions(registry, log);
    this.#limits = new RunLimits(flags);
    this.#dispatcher = new Dispatcher(registry, this.#limits, this.streams, services);
  }

  session(client: Client): Session {
    let session = this.#sessions.get(client);
    if (!session) {
      this.#sessions.set(client, (session = new Session(client)));
      this.log.runs.debug({ caller: client.identity }, 'a client arrived');
    }
    return session;
  }

  store(client: Client, entries: readonly Entry[], stored: Buffer): Promise<void> {
    return this.#dispatcher.store(this.session(client), entries, stored);
  }

  /** Subscribes the client to those of these always-on sources that it may read. */
  async subscribe(client: Client, sources: readonly Entry[]): Promise<void> {
    const session = this.session(client);
    await this.#permissions.refresh(session, sources);
    for (const entry of sources) {
      const subscribes = entry.isAlwaysOn && this.permits(client, entry) && session.wouldSubscribe(entry);
      if (subscribes) session.add(this.streams.subscribe(entry));
    }
  }

  refreshPermissions(client: Client, wanted: readonly Entry[]): Promise<void> {
    return this.#permissions.refresh(this.session(client), wanted);
  }

  /** Undefined while it is not known. */
  permits(client: Client, entry: Entry): boolean | undefined {
    return this.#permissions.allows(this.session(client), entry);
  }

  leave(client: Client): void {
    const session = this.#sessions.get(client);
    if (!session) return;
    this.#sessions.delete(client);
    for (const run of session.unread) run.cutOff(CLIENT_LEFT);
    this.log.runs.debug({ caller: client.identity }, 'a client left');
  }

  /** Holds every run against a configuration that has just been loaded. */
  review(): void {
    for (const session of this.#sessions.values()) {
      const runs = [...session.unread];
      for (const run of runs) {
        const isSource = this.registry.isConfigured(run.entry) && run.entry.isAlwaysOn;
        if (run.isShared && !isSource) run.cutOff(SOURCE_REMOVED);
      }
      void this.#permissions.refresh(
        session,
        runs.map(({ entry }) => entry),
      );
    }
  }

  /** Signals every run before it first waits. */
  async stopRuns(): Promise<void> {
    const { runs } = this.#limits;
    for (const run of runs) run.cutOff(AGENT_STOPPING);
    await Promise.all(runs.map((run) => run.ended));
  }
}
