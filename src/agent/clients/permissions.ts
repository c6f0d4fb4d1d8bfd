import { explainDecision, type Decision } from '../../access/decision.js';
import { withDeadline } from '../../os/deadline.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Registry } from '../commands/registry.js';
import type { Log } from '../log.js';
import { authorize } from '../store/authorize.js';
import type { Session } from './session.js';

/** pmcd serves nobody while it waits, so no request waits longer than this for the name service. */
export const LOOKUP_DEADLINE_MS = 1000;
/** Group memberships change without any reload. */
const RECHECK_MS = 10_000;

interface Verdict {
  /** Undefined until the first answer for this configuration. */
  allowed: boolean | undefined;
  readonly load: number;
  /** Infinity while a lookup is under way. */
  recheckAt: number;
}

/** Who may read what, between stores. A store never uses these verdicts: it always asks afresh. */
export class Permissions {
  readonly #verdicts = new WeakMap<Session, Map<CommandInstance, Verdict>>();

  constructor(
    private readonly registry: Registry,
    private readonly log: Log,
  ) {}

  /** Undefined while the answer under the present configuration is not known. */
  allows(session: Session, instance: CommandInstance): boolean | undefined {
    const verdict = this.#verdicts.get(session)?.get(instance);
    return verdict?.load === this.registry.loads ? verdict.allowed : undefined;
  }

  /** Brings verdicts up to date, and cuts off what is no longer allowed. It waits only for a first answer. Never rejects. */
  async refresh(session: Session, instances: readonly CommandInstance[]): Promise<void> {
    const verdicts = this.#verdicts.get(session) ?? new Map<CommandInstance, Verdict>();
    this.#verdicts.set(session, verdicts);
    const firstAnswers = instances.flatMap((instance) => {
      const known = verdicts.get(instance);
      if (known?.load === this.registry.loads) {
        if (performance.now() >= known.recheckAt) void this.#decide(session, instance, known);
        return [];
      }
      const verdict = { allowed: undefined, load: this.registry.loads, recheckAt: Infinity };
      verdicts.set(instance, verdict);
      return [this.#decide(session, instance, verdict)];
    });
    if (firstAnswers.length === 0) return;
    await withDeadline(Promise.all(firstAnswers), LOOKUP_DEADLINE_MS).catch(() => {
      this.log.access.debug('account lookups are slow, so some verdicts are not known yet');
    });
  }

  async #decide(session: Session, instance: CommandInstance, verdict: Verdict): Promise<void> {
    verdict.recheckAt = Infinity;
    const { identity } = session.client;
    const decision = await authorize(this.registry.configuration, identity, instance.name);
    verdict.allowed = decision.allowed;
    verdict.recheckAt = performance.now() + RECHECK_MS;
    this.log.access.debug(explainDecision(decision), { command: instance.name, caller: identity });
    if (decision.allowed || verdict.load !== this.registry.loads) return;
    for (const run of session.unread) {
      if (run.instance !== instance || !(run.isShared || revokes(decision))) continue;
      run.cutOff({ state: 'refused', message: `access was withdrawn: ${explainDecision(decision)}` });
    }
  }
}

/** A reload stops a run only if the rules now refuse its caller. A broken file or a failed lookup does not stop it. */
function revokes({ because }: Decision): boolean {
  return ['rule', 'no-match', 'anonymous', 'rules-removed'].includes(because);
}
