import { setTimeout as delay } from 'node:timers/promises';
import { PM_ERR, PcpError, messageOf } from '../model/errors.js';
import type { Stamp } from '../model/stamp.js';
import type { FetchResult } from '../wire/decode-reply.js';
import type { RawValueSet } from '../wire/decode-values.js';
import { ConnectionError } from './channel.js';
import { endingOf, lostEnding, type Ending, type RunReport } from './ending.js';
import { valuesOf, type PipeAgent, type RemoteCommand } from './pipe-agent.js';

const MAX_POLL_MS = 50;
const HEARTBEAT_MS = 250;

/** The event array of one fetch. */
export interface Fetched {
  readonly stamp: Stamp;
  readonly events: Buffer;
}

interface Poll {
  readonly batch?: Fetched;
  /** Whether all of the output has been fetched. */
  readonly drained: boolean;
  readonly report: RunReport;
}

/** The agent died, restarted or became unreachable during a run. */
class RunLost extends Error {}

/** One run of a command, or one subscription to an always-on source. */
export class RemoteRun {
  readonly #reportPmids: readonly number[];

  constructor(
    readonly agent: PipeAgent,
    readonly command: RemoteCommand,
  ) {
    this.#reportPmids = [agent.pmids.state, agent.pmids.status, agent.pmids.message];
    agent.client.setProfile(agent.indom, [command.id]);
  }

  /** Rejects with the agent's own words for a refusal. */
  async start(parameters: string): Promise<void> {
    const { client, pmids } = this.agent;
    const values = [{ instance: this.command.id, value: parameters }];
    try {
      await client.store([{ pmid: pmids.firehose, type: 'string', values }]);
    } catch (cause) {
      if (!(cause instanceof PcpError) || cause instanceof ConnectionError) throw cause;
      const report = await client
        .fetch(this.#reportPmids)
        .then(({ sets }) => readReport(sets))
        .catch(() => undefined);
      const reason =
        cause.code === PM_ERR.PERMISSION ? "pmcd's access rules do not let you store" : cause.message;
      throw new Error(`cannot run ${this.command.name}: ${report?.message ?? reason}`, { cause });
    }
  }

  /**
   * Hands over the output, a batch at a time, until the run ends. While `receive` is busy the command waits. When
   * `stop` aborts, with a signal's name as its reason, the command is stopped and its last output still comes.
   */
  async follow(receive: (batch: Fetched) => Promise<void>, stop: AbortSignal): Promise<Ending> {
    const { client, pmids } = this.agent;
    // Errors from these two requests are ignored, since the next poll fails too and reports it.
    const values = [{ instance: this.command.id, value: 1 }];
    const askToStop = (): void =>
      void client.store([{ pmid: pmids.stop, type: 'u32', values }]).catch(() => {});
    // Behind a pager we fetch no output, and the agent would take us for stalled.
    const heartbeat = setInterval(() => void client.fetch([pmids.line]).catch(() => {}), HEARTBEAT_MS);
    if (stop.aborted) askToStop();
    stop.addEventListener('abort', askToStop);
    try {
      return endingOf(this.command.name, await this.#drain(receive, heartbeat), stop);
    } catch (error) {
      if (error instanceof RunLost) return lostEnding(`${this.command.name} was cut off: ${error.message}`);
      throw error;
    } finally {
      clearInterval(heartbeat);
      stop.removeEventListener('abort', askToStop);
    }
  }

  async #drain(receive: (batch: Fetched) => Promise<void>, heartbeat: NodeJS.Timeout): Promise<RunReport> {
    let poll = await this.#poll();
    for (let idlePolls = 0; !poll.drained; heartbeat.refresh()) {
      if (poll.batch) {
        idlePolls = 0;
        // The agent packs the next batch while we write this one.
        const next = this.#poll();
        next.catch(() => {});
        await receive(poll.batch);
        poll = await next;
      } else {
        await delay(Math.min(1.2 ** idlePolls++, MAX_POLL_MS));
        poll = await this.#poll();
      }
    }
    return poll.report;
  }

  async #poll(): Promise<Poll> {
    const { client, pmids } = this.agent;
    // Fetching `pipe.nuls` asks for the exact bytes.
    const nuls = pmids.nuls === undefined ? [] : [pmids.nuls];
    try {
      return readPoll(await client.fetch([...this.#reportPmids, pmids.firehose, ...nuls]));
    } catch (cause) {
      const agentFailed = cause instanceof PcpError && !(cause instanceof ConnectionError);
      throw new RunLost(agentFailed ? `the pipe agent went away (${cause.message})` : messageOf(cause), {
        cause,
      });
    }
  }
}

function readPoll({ stamp, sets }: FetchResult): Poll {
  const report = readReport(sets);
  if (!report) throw new Error('the pipe agent was restarted');
  const firehose = sets[3];
  if (firehose?.error === PM_ERR.NOTCONN) return { report, drained: true };
  const [events] = valuesOf(firehose, 'event').values() as Iterable<Buffer>;
  return { report, drained: false, ...(events && events.length > 4 && { batch: { stamp, events } }) };
}

/** From state, status and message in that order. Undefined if the agent knows of no run of ours. */
export function readReport(sets: readonly (RawValueSet | undefined)[]): RunReport | undefined {
  const [state] = valuesOf(sets[0], 'string').values() as Iterable<string>;
  const [status] = valuesOf(sets[1], 'i32').values() as Iterable<number>;
  const [message] = valuesOf(sets[2], 'string').values() as Iterable<string>;
  return state === undefined ? undefined : { state, status, message };
}
