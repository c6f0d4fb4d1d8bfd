import { SOURCE_STATES, type Health } from '../../model/source-status.js';
import { defineMetric, type Client } from '../../pmda/index.js';
import type { CommandInstance } from '../commands/instance.js';
import type { MetricGroup } from './view.js';

/** How each always-on source is doing. A command that runs on request has no values here. */
export const sourceMetrics: MetricGroup = ({ sessions, sources }) => {
  const common = { semantics: 'instant', instances: sessions.commands } as const;
  const health = ({ isAlwaysOn, name }: CommandInstance): Health | undefined =>
    isAlwaysOn ? sources.healthOf(name) : undefined;
  /** Details can be large, so a fetch gets those of one source at most. */
  const singledOut = new WeakMap<Client, CommandInstance | undefined>();

  return [
    defineMetric({
      ...common,
      name: 'pipe.command.health',
      id: { cluster: 3, item: 14 },
      type: 'u32',
      help: `An always-on source's state: ${SOURCE_STATES.map((state, code) => `${code} ${state}`).join(', ')}`,
      longHelp: [
        '0 ok',
        '1 waiting: there is nothing to read yet',
        '2 idle: of its last 1,000 records, or all if fewer, none fed a metric',
        '3 behind: over 1 MiB has yet to be read',
        '4 failing: its files, command, worker or saved state have a problem',
        'pipe.command.reason says why, and "pcp-pipe status NAME" tells more.',
      ].join('\n'),
      read(_client, instance) {
        const state = health(instance)?.state;
        return state && SOURCE_STATES.indexOf(state);
      },
    }),
    defineMetric({
      ...common,
      name: 'pipe.command.backlog',
      id: { cluster: 3, item: 15 },
      type: 'u64',
      units: 'byte',
      help: "How much of an always-on source's files or output has yet to be read",
      read(_client, { name }) {
        // A worker's figure may be any number, and one that is no u64 would fail the fetch for every source.
        const bytes = sources.find(name)?.unreadBytes;
        return bytes && Math.min(Math.max(0, Math.round(bytes)), Number.MAX_SAFE_INTEGER);
      },
    }),
    defineMetric({
      ...common,
      name: 'pipe.command.last_line',
      id: { cluster: 3, item: 16 },
      type: 'u64',
      units: 'sec',
      help: 'When an always-on source last gave a line, since the epoch',
      read(_client, { name }) {
        const ms = sources.find(name)?.activity.lastLineAt;
        return ms && Math.floor(ms / 1000);
      },
    }),
    defineMetric({
      ...common,
      name: 'pipe.command.reason',
      id: { cluster: 3, item: 17 },
      type: 'string',
      help: 'Why pipe.command.health is what it is, in a sentence',
      read: (_client, instance) => health(instance)?.reason,
    }),
    defineMetric({
      ...common,
      name: 'pipe.source.details',
      id: { cluster: 5, item: 0 },
      type: 'string',
      help: 'What "pcp-pipe status NAME" shows this client, as JSON',
      longHelp: [
        'It has a value only in a fetch for one instance alone. Sample lines, file names,',
        'error text and stderr are there only for a client that may read the source.',
      ].join('\n'),
      refresh(client, wanted) {
        const only = wanted.length === 1 && wanted[0]?.isAlwaysOn ? wanted[0] : undefined;
        singledOut.set(client, only);
        return only && sessions.refreshPermissions(client, [only]);
      },
      read(client, instance) {
        if (singledOut.get(client) !== instance) return undefined;
        // Until a reload has reached the source, what it holds may be of a command that others were allowed.
        const isCurrent = sources.find(instance.name)?.command === instance.command;
        const mayRead = isCurrent && sessions.permits(client, instance) === true;
        const details = sources.detailsOf(instance.name, { mayRead, isRoot: client.identity?.uid === 0 });
        return details && JSON.stringify(details);
      },
    }),
  ];
};
