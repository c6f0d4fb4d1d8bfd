import { commandText } from '../../config/describe.js';
import { isError } from '../../config/problem.js';
import { defineMetric } from '../../pmda/index.js';
import type { MetricGroup } from './view.js';

export const overviewMetrics: MetricGroup = (agent) => [
  defineMetric({
    name: 'pipe.numclients',
    id: { cluster: 0, item: 0 },
    type: 'u32',
    semantics: 'instant',
    units: 'count',
    help: 'Clients that are using this agent',
    read: () => agent.clientCount(),
  }),
  defineMetric({
    name: 'pipe.maxmemory',
    id: { cluster: 0, item: 1 },
    type: 'u64',
    semantics: 'discrete',
    units: 'byte',
    help: 'The most that all event queues together may hold (-m)',
    read: () => agent.memoryBytes,
  }),
  defineMetric({
    name: 'pipe.commands',
    id: { cluster: 0, item: 2 },
    type: 'string',
    semantics: 'discrete',
    instances: agent.sessions.commands,
    help: 'What each command runs, before parameters are filled in',
    read: (_client, { command }) => commandText(command),
  }),
  defineMetric({
    name: 'pipe.config.loads',
    id: { cluster: 4, item: 0 },
    type: 'u64',
    semantics: 'counter',
    units: 'count',
    help: 'Times the configuration was loaded, the first included',
    read: () => agent.registry.loads,
  }),
  defineMetric({
    name: 'pipe.config.errors',
    id: { cluster: 4, item: 1 },
    type: 'u32',
    semantics: 'instant',
    units: 'count',
    help: 'Errors in the configuration files now on disk',
    longHelp: 'The log and "pcp-pipe check" list them. A broken file keeps its last good version.',
    read: () => agent.registry.configuration.problems.filter(isError).length,
  }),
];
