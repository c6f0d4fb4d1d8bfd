import { usageOf } from '../../config/describe.js';
import { defineMetric, type Metric } from '../../pmda/index.js';
import type { Entry } from '../registry.js';
import type { MetricGroup } from './view.js';

type Shape = Pick<Metric, 'type' | 'semantics' | 'units'>;

const COUNTER: Shape = { type: 'u64', semantics: 'counter', units: 'count' };
const BYTES: Shape = { ...COUNTER, units: 'byte' };
const LEVEL: Shape = { type: 'u32', semantics: 'instant', units: 'count' };
const STATUS: Shape = { type: 'i32', semantics: 'instant' };
const TIME: Shape = { type: 'u64', semantics: 'instant', units: 'sec' };
const TEXT: Shape = { type: 'string', semantics: 'discrete' };

export const commandMetrics: MetricGroup = (agent) => {
  const { switchboard } = agent;
  const metric = (
    item: number,
    name: string,
    shape: Shape,
    help: string,
    value: (entry: Entry) => number | string | undefined,
  ): Metric =>
    defineMetric({
      ...shape,
      name: `pipe.command.${name}`,
      id: { cluster: 3, item },
      instances: switchboard.commands,
      help,
      read: (_client, entry) => value(entry),
    });
  const extracted = (count: 'unmatched' | 'skipped') => (entry: Entry) =>
    agent.extractionCounts(entry)?.[count] ?? 0;

  return [
    metric(0, 'running', LEVEL, 'Runs going now, over all clients', (entry) => entry.running),
    metric(1, 'starts', COUNTER, 'Runs started', (entry) => entry.starts),
    metric(
      2,
      'failures',
      COUNTER,
      'Runs that neither exited with 0 nor were stopped, and files that could not be followed',
      (entry) => entry.failures,
    ),
    metric(3, 'refused', COUNTER, 'Stores refused', (entry) => entry.refused),
    metric(4, 'lines', COUNTER, 'Lines printed', ({ output }) => output.lines),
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
    metric(10, 'last_status', STATUS, 'The exit status of the last run to end', (entry) => entry.lastStatus),
    metric(
      11,
      'last_success',
      TIME,
      'When a run last exited with 0, since the epoch',
      (entry) => entry.lastSuccess,
    ),
    metric(12, 'usage', TEXT, 'Help and parameters, as JSON', ({ command }) =>
      JSON.stringify(usageOf(command)),
    ),
    defineMetric({
      name: 'pipe.command.permitted',
      id: { cluster: 3, item: 13 },
      type: 'u32',
      semantics: 'instant',
      instances: switchboard.commands,
      help: '1 if the asking client may run the command, otherwise 0',
      refresh: (client, wanted) => switchboard.refreshPermissions(client, wanted),
      read(client, entry) {
        const permitted = switchboard.permits(client, entry);
        return permitted === undefined ? undefined : Number(permitted);
      },
    }),
  ];
};
