import { messageOf } from '../../model/errors.js';
import { withDeadline } from '../../os/deadline.js';
import { PM_ERR, PcpError } from '../../pmda/index.js';
import { NEVER_RAN_STATUS, type StopCause } from '../../process/ending.js';
import { growPipesWithin } from '../../process/pipe-size.js';
import { auditRefusal, rightsOf, type Subject } from '../audit.js';
import { LOOKUP_DEADLINE_MS } from '../clients/permissions.js';
import { RequestedRun } from '../clients/requested-run.js';
import type { RunServices } from '../clients/run.js';
import type { Session } from '../clients/session.js';
import { Subscription } from '../clients/subscription.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Registry } from '../commands/registry.js';
import type { SourceQueues } from '../commands/source-queues.js';
import { admit, type Admitted } from './admission.js';
import { RefusalQuota } from './refusal-quota.js';
import type { RunLimits } from './run-limits.js';

const TOO_SLOW = `looking up accounts or paths took over ${LOOKUP_DEADLINE_MS / 1000} s; try again`;
const AGENT_STOPPING: StopCause = { state: 'stopped', message: 'the agent is stopping' };

/** Turns a store to `pipe.firehose` into a run, or into a refusal that is counted, logged and explained. */
export class StoreHandler {
  readonly #quota: RefusalQuota;

  constructor(
    private readonly registry: Registry,
    private readonly limits: RunLimits,
    private readonly sourceQueues: SourceQueues,
    private readonly services: RunServices,
  ) {
    this.#quota = new RefusalQuota(services.log);
    growPipesWithin(services.budget);
  }

  async store(session: Session, instances: readonly CommandInstance[], stored: Buffer): Promise<void> {
    const [instance] = instances;
    if (!instance) throw new PcpError(PM_ERR.BADSTORE);
    const subject: Subject = { command: instance.name, caller: session.client.identity ?? 'anonymous' };
    let admitted: Admitted;
    try {
      if (instances.length > 1)
        throw new PcpError(PM_ERR.BADSTORE, 'a store must name one command, as with pmval -i');
      admitted = await withDeadline(this.#admit(session, instance, stored), LOOKUP_DEADLINE_MS, TOO_SLOW);
    } catch (error) {
      const message = messageOf(error);
      if (instances.length === 1) instance.refused++;
      for (const one of instances)
        session.noteRefusal(one, { state: 'refused', status: NEVER_RAN_STATUS, message });
      const refused = instances.length > 1 ? { ...subject, command: '*' } : subject;
      if (this.#quota.allows(session.client.identity?.uid))
        auditRefusal(this.services.log, refused, stored, message);
      throw error;
    }
    const { access, invocation } = admitted;
    const allowed = { ...subject, access, parameters: invocation.parameters };
    if (instance.isAlwaysOn) this.#subscribe(session, instance, allowed);
    else this.#launch(session, instance, { ...allowed, ...rightsOf(instance.command) }, admitted);
  }

  /** Ends every run that a store started. It signals them all before it first waits. */
  async stopRuns(): Promise<void> {
    const { runs } = this.limits;
    for (const run of runs) run.cutOff(AGENT_STOPPING);
    await Promise.all(runs.map((run) => run.ended));
  }

  async #admit(session: Session, instance: CommandInstance, stored: Buffer): Promise<Admitted> {
    const { identity } = session.client;
    if (session.stateOf(instance)?.phase === 'running')
      throw new PcpError(PM_ERR.ISCONN, "this client's run is still going");
    const { configuration } = this.registry;
    const admitted = await admit(configuration, instance.command, identity, stored);
    // If the configuration was reloaded while we waited, the decision is out of date and is made again.
    if (configuration !== this.registry.configuration) return this.#admit(session, instance, stored);
    if (!instance.isAlwaysOn) this.limits.check(instance, identity);
    return admitted;
  }

  #subscribe(session: Session, instance: CommandInstance, subject: Subject): void {
    // A client that already reads the source by fetching it keeps its place.
    const earlier = session.latestRun(instance);
    const subscription =
      earlier instanceof Subscription && earlier.state.phase !== 'ended'
        ? earlier
        : this.sourceQueues.subscribe(instance);
    subscription.auditAs(subject);
    session.add(subscription);
  }

  #launch(session: Session, instance: CommandInstance, subject: Subject, admitted: Admitted): void {
    const run = new RequestedRun(instance, admitted, subject, this.services);
    if (run.state.phase === 'ended') {
      run.reader.leave();
      session.noteRefusal(instance, run.state.ending);
      throw new PcpError(typeof admitted.account === 'string' ? PM_ERR.PERMISSION : PM_ERR.AGAIN);
    }
    this.limits.add(run, session.client.identity);
    session.add(run);
  }
}
