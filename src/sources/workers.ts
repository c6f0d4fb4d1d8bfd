import type { Job, JobRecord, Placement } from './job.js';
import { Supervisor, type SupervisorOptions } from './supervisor.js';

/** Sources that have hung or crashed a worker get one each. Past this many, the rest share one for each user. */
const MAX_SUSPECT_WORKERS = 16;

/** Decides which worker each job goes to: its user's, unless it could hold the others up. */
export class Workers {
  /** By user and mount. They are kept when idle, as each remembers a worker that would not die. */
  readonly #supervisors = new Map<string, Supervisor>();
  readonly #suspects = new Set<Supervisor>();
  readonly #homes = new Map<JobRecord, Supervisor>();

  constructor(private readonly warn: SupervisorOptions['warn']) {}

  place(job: Job): Placement {
    const record: JobRecord = { job, task: 0 };
    this.#move(record, this.#supervisorFor(job.user, job.mount()));
    return {
      send: (order, attached) => this.#homes.get(record)?.send(record, order, attached),
      restart: () => this.#homes.get(record)?.restart(record),
      remove: () => this.#move(record, undefined),
    };
  }

  /** Settles when the workers that have no jobs have gone. */
  async whenIdle(): Promise<void> {
    const idle = [...this.#supervisors.values(), ...this.#suspects].filter(
      ({ records }) => records.size === 0,
    );
    await Promise.all(idle.map(async (supervisor) => supervisor.idle));
  }

  #move(record: JobRecord, home: Supervisor | undefined): void {
    this.#homes.get(record)?.remove(record);
    if (home) this.#homes.set(record, home);
    else this.#homes.delete(record);
    home?.add(record);
  }

  #supervisorFor(user: string, mount: string | undefined, isForSuspects = false): Supervisor {
    const key = JSON.stringify([user, mount, isForSuspects]);
    const onFault = (record: JobRecord): boolean => !mount && !isForSuspects && this.#setApart(record);
    const supervisor =
      this.#supervisors.get(key) ?? new Supervisor({ user, mount, warn: this.warn, onFault });
    this.#supervisors.set(key, supervisor);
    return supervisor;
  }

  #setApart(culprit: JobRecord): boolean {
    const { user } = culprit.job;
    // A mount may have come, or a symlink may have led to one, since these were placed.
    const shared = this.#supervisorFor(user, undefined);
    for (const record of shared.records) {
      const mount = record.job.mount();
      if (mount) this.#move(record, this.#supervisorFor(user, mount));
    }
    if (!shared.records.has(culprit)) return true;
    for (const suspect of this.#suspects) if (!suspect.idle) this.#suspects.delete(suspect);
    const hasRoom = this.#suspects.size < MAX_SUSPECT_WORKERS;
    const own = hasRoom
      ? new Supervisor({ user, mount: undefined, warn: this.warn, onFault: () => false })
      : undefined;
    if (own) this.#suspects.add(own);
    this.#move(culprit, own ?? this.#supervisorFor(user, undefined, true));
    return true;
  }
}
