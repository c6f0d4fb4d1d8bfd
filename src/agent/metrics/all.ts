import { commandMetrics } from './command.js';
import { eventMetrics } from './events.js';
import { overviewMetrics } from './overview.js';
import { queueMetrics } from './queue.js';
import { runMetrics } from './run.js';
import { sourceMetrics } from './source.js';
import type { MetricGroup } from './view.js';

/** Every metric but `pipe.metrics.*`, in order of id, which puts the stock nine first. */
export const fixedMetrics: MetricGroup = (agent) =>
  [overviewMetrics, eventMetrics, queueMetrics, runMetrics, commandMetrics, sourceMetrics]
    .flatMap((group) => group(agent))
    .sort(({ id: a }, { id: b }) => a.cluster - b.cluster || a.item - b.item);
