import { printable } from '../../model/text.js';
import { defineMetric } from '../../pmda/index.js';
import type { MetricGroup } from './view.js';

export const runMetrics: MetricGroup = ({ switchboard }) => [
  defineMetric({
    name: 'pipe.run.state',
    id: { cluster: 2, item: 0 },
    type: 'string',
    semantics: 'instant',
    instances: switchboard.commands,
    help: "The state of this client's latest run",
    longHelp: 'One of running, exited, signalled, timeout, stalled, stopped, failed (to start) and refused.',
    read(client, entry) {
      const outcome = switchboard.session(client).outcome(entry);
      return outcome === 'running' ? outcome : outcome?.state;
    },
  }),
  defineMetric({
    name: 'pipe.run.status',
    id: { cluster: 2, item: 1 },
    type: 'i32',
    semantics: 'instant',
    instances: switchboard.commands,
    help: "The exit status of this client's latest run, once it has ended",
    longHelp: '128 plus the number of a signal, 124 for a time limit, and 125 to 127 if it never ran.',
    read(client, entry) {
      const outcome = switchboard.session(client).outcome(entry);
      return outcome === 'running' ? undefined : outcome?.status;
    },
  }),
  defineMetric({
    name: 'pipe.run.message',
    id: { cluster: 2, item: 2 },
    type: 'string',
    semantics: 'instant',
    instances: switchboard.commands,
    help: "Why this client's latest run ended, or why its store was refused",
    read(client, entry) {
      const outcome = switchboard.session(client).outcome(entry);
      return outcome === 'running' ? 'the command is running' : outcome && printable(outcome.message);
    },
  }),
  defineMetric({
    name: 'pipe.run.stop',
    id: { cluster: 2, item: 3 },
    type: 'u32',
    semantics: 'instant',
    instances: switchboard.commands,
    help: "Store any number here to stop this client's run",
    longHelp:
      'What the command prints on its way out still arrives. The value is 1 for a run that was stopped.',
    read(client, entry) {
      const run = switchboard.session(client).latestRun(entry);
      return run && Number(run.ending?.state === 'stopped');
    },
    store(client, values) {
      for (const { instance } of values) {
        switchboard
          .session(client)
          .latestRun(instance)
          ?.stop({ state: 'stopped', message: 'the client stopped it' });
      }
    },
  }),
];
