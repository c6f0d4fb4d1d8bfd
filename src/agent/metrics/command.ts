import { usageOf } from '../../config/describe.js';
import { defineMetric, type Metric } from '../../pmda/index.js';
import type { CommandInstance } from '../commands/instance.js';
import type { MetricGroup } from './view.js';

type Shape = Pick<Metric, 'type' | 'semantics' | 'units'>;

const COUNTER: Shape = { type: 'u64', semantics: 'counter', units: 'count' };
const BYTES: Shape = { ...COUNTER, units: 'byte' };
const LEVEL: Shape = { type: 'u32', semantics: 'instant', units: 'count' };
const STATUS: Shape = { type: 'i32', semantics: 'instant' };
const TIME: Shape = { type: 'u64', semantics: 'instant', units: 'sec' };
const TEXT: Shape = { type: 'string', semantics: 'discrete' };

export const commandMetrics: MetricGroup = ({ sessions, sources }) => {
  const metric = (
    item: number,
    name: string,
    shape: Shape,
    help: string,
    value: (instance: CommandInstance) => number | string | undefined,
  ): Metric =>
    defineMetric({
      ...shape,
      name: `pipe.command.${name}`,
      id: { cluster: 3, item },
      instances: sessions.commands,
      help,
      read: (_client, instance) => value(instance),
    });
  const extracted = (count: 'unmatched' | 'skipped') => (instance: CommandInstance) =>
    sources.find(instance.name)?.counts?.[count] ?? 0;

  return [
    metric(0, 'running', LEVEL, 'Runs going now, over all clients', (instance) => instance.running),
    metric(1, 'starts', COUNTER, 'Runs started', (instance) => instance.starts),
    metric(
      2,
      'failures',
      COUNTER,
      "Runs that neither exited with 0 nor were stopped, and each problem with a source's files, worker or state",
      (instance) => instance.failures,
    ),
    metric(3, 'refused', COUNTER, 'Stores refused', (instance) => instance.refused),
    // Where there are metrics it is saved with them, as `unmatched` is, so that the two can be compared.
    metric(
      4,
      'lines',
      COUNTER,
      'Lines printed',
      (instance) => (sources.find(instance.name)?.counts ?? instance.output).lines,
    ),
    metric(5, 'bytes', BYTES, "Bytes printed: each line's length plus one", ({ output }) => output.bytes),
    metric(
      6,
      'missed',
      COUNTER,
      'Records that readers were told they had missed',
      ({ output }) => output.missed,
    ),
    metric(7, 'split', COUNTER, 'Lines too long for one record', ({ output }) => output.split),
    metric(8, 'unmatched', COUNTER, 'Lines that fed no metric', extracted('unmatched')),
    metric(
      9,
      'skipped',
      COUNTER,
      'Values that were no number, and lines too costly to match',
      extracted('skipped'),
    ),
    metric(
      10,
      'last_status',
      STATUS,
      'The exit status of the last run to end',
      (instance) => instance.lastStatus,
    ),
    metric(
      11,
      'last_success',
      TIME,
      'When a run last exited with 0, since the epoch',
      (instance) => instance.lastSuccess,
    ),
    metric(12, 'usage', TEXT, 'Help and parameters, as JSON', ({ command }) =>
      JSON.stringify(usageOf(command)),
    ),
    defineMetric({
      name: 'pipe.command.permitted',
      id: { cluster: 3, item: 13 },
      type: 'u32',
      semantics: 'instant',
      instances: sessions.commands,
      help: '1 if the asking client may run the command, otherwise 0',
      refresh: (client, wanted) => sessions.refreshPermissions(client, wanted),
      read(client, instance) {
        const permitted = sessions.permits(client, instance);
        return permitted === undefined ? undefined : Number(permitted);
      },
    }),
  ];
};
