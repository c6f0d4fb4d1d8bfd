import { printable } from '../../model/text.js';
import { defineMetric } from '../../pmda/index.js';
import type { Ending } from '../../process/ending.js';
import type { RunState } from '../clients/run.js';
import type { MetricGroup } from './view.js';

function endingIn(state: RunState | undefined): Ending | undefined {
  return state?.phase === 'ended' ? state.ending : undefined;
}

export const runMetrics: MetricGroup = ({ sessions }) => [
  defineMetric({
    name: 'pipe.run.state',
    id: { cluster: 2, item: 0 },
    type: 'string',
    semantics: 'instant',
    instances: sessions.commands,
    help: "The state of this client's latest run",
    longHelp: 'One of running, exited, signalled, timeout, stalled, stopped, failed (to start) and refused.',
    read(client, instance) {
      const state = sessions.of(client).stateOf(instance);
      // A fetch alone is not `running`, which is how a client that stored can tell that the agent has restarted.
      return state?.phase === 'running' ? 'running' : endingIn(state)?.state;
    },
  }),
  defineMetric({
    name: 'pipe.run.status',
    id: { cluster: 2, item: 1 },
    type: 'i32',
    semantics: 'instant',
    instances: sessions.commands,
    help: "The exit status of this client's latest run, once it has ended",
    longHelp: '128 plus the number of a signal, 124 for a time limit, and 125 to 127 if it never ran.',
    read: (client, instance) => endingIn(sessions.of(client).stateOf(instance))?.status,
  }),
  defineMetric({
    name: 'pipe.run.message',
    id: { cluster: 2, item: 2 },
    type: 'string',
    semantics: 'instant',
    instances: sessions.commands,
    help: "Why this client's latest run ended, or why its store was refused",
    read(client, instance) {
      const state = sessions.of(client).stateOf(instance);
      if (state?.phase === 'ended') return printable(state.ending.message);
      return state?.phase === 'running' ? 'the command is running' : undefined;
    },
  }),
  defineMetric({
    name: 'pipe.run.stop',
    id: { cluster: 2, item: 3 },
    type: 'u32',
    semantics: 'instant',
    instances: sessions.commands,
    help: "Store any number here to stop this client's run",
    longHelp:
      'What the command prints on its way out still arrives. The value is 1 for a run that was stopped.',
    read(client, instance) {
      const run = sessions.of(client).latestRun(instance);
      return run && Number(endingIn(run.state)?.state === 'stopped');
    },
    store(client, values) {
      for (const { instance } of values) {
        sessions.of(client).latestRun(instance)?.stop({ state: 'stopped', message: 'the client stopped it' });
      }
    },
  }),
];
