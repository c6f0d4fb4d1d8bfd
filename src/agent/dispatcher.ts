import { messageOf } from '../model/errors.js';
import { withDeadline } from '../os/deadline.js';
import { PM_ERR, PcpError } from '../pmda/index.js';
import { NEVER_RAN_STATUS, failedToStart } from '../process/ending.js';
import { admit, type Admitted } from './admission.js';
import { auditRefusal, type Subject } from './audit.js';
import { LOOKUP_DEADLINE_MS } from './permissions.js';
import { RefusalQuota } from './refusal-quota.js';
import type { Entry, Registry } from './registry.js';
import { RequestedRun, type RunServices } from './requested-run.js';
import type { RunLimits } from './run-limits.js';
import type { Session } from './session.js';
import type { Streams } from './streams.js';
import { Subscription } from './subscription.js';

const TOO_SLOW = `looking up accounts or paths took over ${LOOKUP_DEADLINE_MS / 1000} s; try again`;

/** Turns a store to `pipe.firehose` into a run, or into a refusal that is counted, logged and explained. */
export class Dispatcher {
  readonly #quota: RefusalQuota;

  constructor(
    private readonly registry: Registry,
    private readonly limits: RunLimits,
    private readonly streams: Streams,
    private readonly services: RunServices,
  ) {
    this.#quota = new RefusalQuota(services.log);
  }

  async store(session: Session, entries: readonly Entry[], stored: Buffer): Promise<void> {
    const [entry] = entries;
    if (!entry) throw new PcpError(PM_ERR.BADSTORE);
    const subject: Subject = { command: entry.name, caller: session.client.identity ?? 'anonymous' };
    let admitted: Admitted;
    try {
      if (entries.length > 1)
        throw new PcpError(PM_ERR.BADSTORE, 'a store must name one command, as with pmval -i');
      admitted = await withDeadline(this.#admit(session, entry, stored), LOOKUP_DEADLINE_MS, TOO_SLOW);
    } catch (error) {
      const message = messageOf(error);
      if (entries.length === 1) entry.refused++;
      for (const one of entries)
        session.noteRefusal(one, { state: 'refused', status: NEVER_RAN_STATUS, message });
      const refused = entries.length > 1 ? { ...subject, command: '*' } : subject;
      if (this.#quota.allows(session.client.identity?.uid))
        auditRefusal(this.services.log, refused, stored, message);
      throw error;
    }
    const { access, invocation } = admitted;
    const allowed = { ...subject, access, parameters: invocation.parameters };
    if (entry.isAlwaysOn) this.#subscribe(session, entry, allowed);
    else this.#launch(session, entry, { ...allowed, user: entry.command.user }, admitted);
  }

  async #admit(session: Session, entry: Entry, stored: Buffer): Promise<Admitted> {
    const { identity } = session.client;
    const earlier = session.latestRun(entry);
    if (earlier?.wasStored && !earlier.ending)
      throw new PcpError(PM_ERR.ISCONN, "this client's run is still going");
    const { configuration } = this.registry;
    const admitted = await admit(configuration, entry.command, identity, stored);
    // What was decided under one configuration must not start under another.
    if (configuration !== this.registry.configuration) return this.#admit(session, entry, stored);
    if (!entry.isAlwaysOn) this.limits.check(entry, identity);
    return admitted;
  }

  #subscribe(session: Session, entry: Entry, subject: Subject): void {
    // A client that already reads the stream by fetching it keeps its place.
    const earlier = session.latestRun(entry);
    const subscription =
      earlier instanceof Subscription && !earlier.ending ? earlier : this.streams.subscribe(entry);
    subscription.auditAs(subject);
    session.add(subscription);
  }

  #launch(session: Session, entry: Entry, subject: Subject, { invocation, account }: Admitted): void {
    const run = new RequestedRun(entry, subject, this.services);
    if (typeof account === 'string') run.failToStart(failedToStart(account));
    else run.start(invocation, account);
    if (run.ending) {
      run.reader.leave();
      session.noteRefusal(entry, run.ending);
      throw new PcpError(typeof account === 'string' ? PM_ERR.PERMISSION : PM_ERR.AGAIN);
    }
    this.limits.add(run, session.client.identity);
    session.add(run);
  }
}
