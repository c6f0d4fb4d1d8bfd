import { join } from 'node:path';
import type { Configuration } from '../config/configuration.js';
import { formatProblem, isError } from '../config/problem.js';
import { watchConfiguration } from '../config/watch.js';
import { messageOf } from '../model/errors.js';
import { withDeadline } from '../os/deadline.js';
import { pcpSetting } from '../os/pcp-conf.js';
import { serveAgent, type Agent } from '../pmda/index.js';
import { GRACE_MS } from '../process/watchdog.js';
import { Budget } from '../queue/budget.js';
import type { RunServices } from './clients/run.js';
import { Sessions } from './clients/sessions.js';
import { CommandIds } from './commands/command-ids.js';
import { Registry } from './commands/registry.js';
import { SourceQueues } from './commands/source-queues.js';
import type { Flags } from './flags.js';
import { LazySources } from './lazy-sources.js';
import { openLog, type Log } from './log.js';
import { fixedMetrics } from './metrics/all.js';
import { parameterPmids } from './metrics/parameter-ids.js';
import { becomeSoleAgent } from './sole-agent.js';
import { StoreHandler } from './store/handler.js';
import { RunLimits } from './store/run-limits.js';

/** Puts the agent together and serves pmcd. It resolves when the configuration has been loaded. */
export async function startAgent(flags: Flags): Promise<void> {
  const log = openLog(flags.logfile, flags.debug);
  const varFolder = pcpSetting('PCP_VAR_DIR');
  const stateFolder = flags.state ?? join(varFolder, 'pipe');
  const stockIds = join(varFolder, 'config/pmda', `${flags.domain}.0`);
  const ids = new CommandIds(join(stateFolder, 'commands.json'), stockIds, (message) =>
    log.config.warn(message),
  );
  const registry = new Registry(ids);
  const services: RunServices = {
    budget: new Budget(flags.memory),
    pmids: parameterPmids(flags.domain),
    log,
    stallLimitMs: flags.stallLimit,
  };
  const sourceQueues = new SourceQueues(registry, services, ({ name }) => sources.find(name)?.noteReader());
  const sessions = new Sessions(registry, sourceQueues, log);
  const stores = new StoreHandler(registry, new RunLimits(flags), sourceQueues, services);
  const sources: LazySources = new LazySources({
    stateFolder,
    log,
    observer: sourceQueues.observer,
    onMetrics: (extracted) => agent.setMetrics([...metrics, ...extracted]),
  });
  const metrics = fixedMetrics({
    registry,
    sessions,
    stores,
    sources,
    memoryBytes: flags.memory,
    clientCount: () => agent.clientCount,
  });

  if (process.geteuid?.() !== 0)
    log.runs.warn("the agent is not root, so it runs only its own user's commands");
  const load = (configuration: Configuration): void => {
    registry.load(configuration);
    logLoad(log, configuration);
    sessions.review();
    sources.apply(registry.instances.filter((instance) => instance.isAlwaysOn).map(({ command }) => command));
  };

  let onLarge: () => void;
  const isLarge = new Promise<void>((resolve) => (onLarge = resolve));
  const loaded = becomeSoleAgent(stateFolder, log)
    .then(() => watchConfiguration(flags.config, load, onLarge))
    .then(() => sources.applied);
  const agent: Agent = serveAgent({
    name: 'pipe',
    domain: flags.domain,
    subtrees: ['pipe.metrics'],
    labels: { agent: 'pipe' },
    metrics,
    // A client that starts with pmcd should find every name, but all of pmcd waits with the first request.
    ready: Promise.race([loaded, isLarge]),
    onLeave: (client) => sessions.leave(client),
    onError: (error) => log.runs.error(messageOf(error), { err: error }),
    async onStop() {
      const stopped = Promise.all([stores.stopRuns(), sources.stop()]);
      ids.close();
      await withDeadline(stopped, GRACE_MS + 1000).then(
        () => log.runs.info('the agent has stopped'),
        (error: unknown) =>
          log.runs.error('the agent has stopped, though not all commands had ended', { err: error }),
      );
    },
  });
  await loaded;
}

function logLoad(log: Log, { commands, problems }: Configuration): void {
  for (const problem of problems) log.config[isError(problem) ? 'error' : 'warn'](formatProblem(problem));
  for (const { name, user, at } of commands.values())
    log.config.debug('configured', { command: name, user, ...at });
  log.config.info('loaded the configuration', { commands: commands.size });
}
