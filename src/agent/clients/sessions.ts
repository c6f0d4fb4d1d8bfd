import type { Client, InstanceDomain } from '../../pmda/index.js';
import type { StopCause } from '../../process/ending.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Registry } from '../commands/registry.js';
import type { SourceQueues } from '../commands/source-queues.js';
import type { Log } from '../log.js';
import { Permissions } from './permissions.js';
import { Session } from './session.js';

const CLIENT_LEFT: StopCause = { state: 'stopped', message: 'the client left' };
const SOURCE_REMOVED: StopCause = { state: 'refused', message: 'it is no longer an always-on source' };

/** Every client's session, and what a fetch, a departure or a reload does to it. */
export class Sessions {
  readonly #sessions = new Map<Client, Session>();
  readonly #permissions: Permissions;

  /** A client still sees a removed command that it has used, so that its run can finish. */
  readonly commands: InstanceDomain<CommandInstance> = {
    serial: 0,
    help: 'The configured commands',
    list: (client) => {
      const used = [...(this.#sessions.get(client)?.instances ?? [])];
      return [
        ...this.registry.instances,
        ...used.filter((instance) => !this.registry.isConfigured(instance)),
      ];
    },
  };

  constructor(
    private readonly registry: Registry,
    private readonly sourceQueues: SourceQueues,
    private readonly log: Log,
  ) {
    this.#permissions = new Permissions(registry, log);
  }

  of(client: Client): Session {
    let session = this.#sessions.get(client);
    if (!session) {
      this.#sessions.set(client, (session = new Session(client)));
      this.log.runs.debug('a client arrived', { caller: client.identity });
    }
    return session;
  }

  /** Subscribes the client to those of these always-on sources that it may read. */
  async subscribe(client: Client, sources: readonly CommandInstance[]): Promise<void> {
    const session = this.of(client);
    await this.#permissions.refresh(session, sources);
    for (const instance of sources) {
      const subscribes =
        instance.isAlwaysOn && this.permits(client, instance) && session.wouldSubscribe(instance);
      if (subscribes) session.add(this.sourceQueues.subscribe(instance));
    }
  }

  refreshPermissions(client: Client, wanted: readonly CommandInstance[]): Promise<void> {
    return this.#permissions.refresh(this.of(client), wanted);
  }

  /** Undefined while it is not known. */
  permits(client: Client, instance: CommandInstance): boolean | undefined {
    return this.#permissions.allows(this.of(client), instance);
  }

  leave(client: Client): void {
    const session = this.#sessions.get(client);
    if (!session) return;
    this.#sessions.delete(client);
    for (const run of session.unread) run.cutOff(CLIENT_LEFT);
    this.log.runs.debug('a client left', { caller: client.identity });
  }

  /** Checks that each run is still allowed by the configuration that has just been loaded. */
  review(): void {
    for (const session of this.#sessions.values()) {
      const runs = session.unread;
      for (const run of runs) {
        const isSource = this.registry.isConfigured(run.instance) && run.instance.isAlwaysOn;
        if (run.isShared && !isSource) run.cutOff(SOURCE_REMOVED);
      }
      void this.#permissions.refresh(
        session,
        runs.map(({ instance }) => instance),
      );
    }
  }
}
