import type { Client, Metric } from '../../pmda/index.js';
import type { Run } from '../clients/run.js';
import type { CommandInstance } from '../commands/instance.js';
import type { MetricGroup } from './view.js';

export const queueMetrics: MetricGroup = ({ sessions }) => {
  const ofLatestRun = (
    value: (run: Run) => number,
  ): Pick<Metric<'u64', CommandInstance>, 'instances' | 'read'> => ({
    instances: sessions.commands,
    read(client: Client, instance: CommandInstance) {
      const run = sessions.of(client).latestRun(instance);
      return run && value(run);
    },
  });
  return [
    {
      name: 'pipe.queue.memused',
      id: { cluster: 0, item: 5 },
      type: 'u64',
      semantics: 'instant',
      units: 'byte',
      help: "Records of this client's latest run that await a fetch",
      ...ofLatestRun(({ reader }) => reader.queue.ring.heldBytes),
    },
    {
      name: 'pipe.queue.count',
      id: { cluster: 0, item: 6 },
      type: 'u32',
      semantics: 'counter',
      units: 'count',
      help: "Lines printed by this client's latest run",
      ...ofLatestRun(({ output }) => output.lines % 2 ** 32),
    },
    {
      name: 'pipe.queue.bytes',
      id: { cluster: 0, item: 7 },
      type: 'u64',
      semantics: 'counter',
      units: 'byte',
      help: "Bytes printed by this client's latest run: each line's length plus one",
      ...ofLatestRun(({ output }) => output.bytes),
    },
    {
      name: 'pipe.queue.numclients',
      id: { cluster: 0, item: 8 },
      type: 'u32',
      semantics: 'instant',
      help: "Clients that read this client's latest run: 1, unless it is an always-on source",
      ...ofLatestRun(({ reader, isShared }) => (isShared ? reader.queue.readerCount : 1)),
    },
  ];
};
