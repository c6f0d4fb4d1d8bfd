import { setTimeout as delay } from 'node:timers/promises';
import { ConnectionError } from '../../client/channel.js';
import { messageOf } from '../../model/errors.js';
import { endingOf, lostEnding, type Ending } from '../../client/ending.js';
import { connectAgent, findCommand } from '../../client/pipe-agent.js';
import { RemoteRun, type Fetched } from '../../client/remote-run.js';
import { openRecording } from './open.js';
import { Recorder } from './recorder.js';

const RETRY_MS = 500;

export interface RecordOptions {
  readonly host?: string;
  readonly base: string;
  readonly parameters: string;
  readonly subtrees: readonly string[];
  readonly intervalMs: number;
  /** Aborted with a signal's name to stop the run. */
  readonly stop: AbortController;
  show(batch: Fetched): Promise<void>;
  warn(words: string): Promise<void>;
}

/** Starts the run and follows it to its end, writing each batch to the archive before it is shown. */
export async function recordRun(first: RemoteRun, options: RecordOptions): Promise<Ending> {
  const { base, parameters, subtrees, intervalMs, stop } = options;
  const recording = await openRecording(base, first, parameters, subtrees);
  const recorder = new Recorder(recording, intervalMs, () => stop.abort('SIGTERM'));
  await first.start(parameters);
  let run = first;
  try {
    for (;;) {
      const ending = await recordUntilEnd(run, recorder, options);
      // A stop that we did not ask for is the agent shutting down.
      const agentLeft = ending.state === 'lost' || (ending.state === 'stopped' && !stop.signal.aborted);
      if (!agentLeft || run.command.start === 'request') return await recorder.close(ending);
      await recorder.interrupt();
      run.agent.client.close();
      await options.warn(`${ending.complaint}; waiting for it to come back`);
      const resumed = await resubscribe(run, options);
      if (!resumed)
        return await recorder.close(endingOf(run.command.name, { state: 'stopped' }, stop.signal));
      run = resumed;
      await options.warn(`${run.command.name} is back`);
    }
  } catch (error) {
    return await recorder.close(lostEnding(messageOf(error)));
  } finally {
    run.agent.client.close();
  }
}

async function recordUntilEnd(run: RemoteRun, recorder: Recorder, options: RecordOptions): Promise<Ending> {
  try {
    await recorder.attach(run);
  } catch (error) {
    if (error instanceof ConnectionError) return lostEnding(error.message);
    throw error;
  }
  return run.follow((batch) => {
    recorder.writeEvents(batch);
    return options.show(batch);
  }, options.stop.signal);
}

/** Waits for the agent for as long as it takes, or until a stop. Once it is back, its refusal is final. */
async function resubscribe(lost: RemoteRun, { host, stop }: RecordOptions): Promise<RemoteRun | undefined> {
  const { name } = lost.command;
  for (; !stop.signal.aborted; await delay(RETRY_MS)) {
    const agent = await connectAgent(host).catch(() => undefined);
    if (!agent) continue;
    try {
      // An upgraded agent must not send a parameter that the archive does not describe.
      const pmids = { ...agent.pmids, nuls: lost.agent.pmids.nuls };
      const run = new RemoteRun({ ...agent, pmids }, findCommand(agent, name));
      // A store would run it, which nobody asked for.
      if (run.command.start === 'request') throw new Error(`${name} is no longer an always-on source`);
      await run.start('');
      return run;
    } catch (error) {
      agent.client.close();
      if (!(error instanceof ConnectionError)) throw error;
    }
  }
  return undefined;
}
