import { PM_ERR, PcpError, type Identity } from '../../pmda/index.js';
import type { RequestedRun } from '../clients/requested-run.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Flags } from '../flags.js';

/** The requested runs that count against the limits: those with a process, or with output that awaits a fetch. */
export class RunLimits {
  /** Each with its caller's uid. Anonymous callers count as one. */
  readonly #runs = new Map<RequestedRun, number | undefined>();

  constructor(private readonly limits: Pick<Flags, 'maxRuns' | 'maxRunsPerCaller'>) {}

  get runs(): RequestedRun[] {
    return [...this.#runs.keys()];
  }

  add(run: RequestedRun, caller: Identity | undefined): void {
    this.#runs.set(run, caller?.uid);
  }

  /** Throws `PM_ERR_AGAIN` if one more run would pass a limit. */
  check(instance: CommandInstance, caller: Identity | undefined): void {
    let ofCaller = 0;
    for (const [run, uid] of this.#runs) {
      if (run.state.phase === 'ended' && run.reader.hasLeft) this.#runs.delete(run);
      else if (uid === caller?.uid) ofCaller++;
    }
    const refuseAt = (count: number, limit: number, scope: string): void => {
      if (count >= limit)
        throw new PcpError(PM_ERR.AGAIN, `the limit of ${limit} runs at once ${scope} is reached`);
    };
    refuseAt(instance.running, instance.command.maxRunning, 'of this command');
    refuseAt(ofCaller, this.limits.maxRunsPerCaller, 'for one caller');
    refuseAt(this.#runs.size, this.limits.maxRuns, 'on this host');
  }
}
