import { fixedMetrics } from '../src/agent/metrics/all.js';
import type { AgentView } from '../src/agent/metrics/view.js';
import type { Metric } from '../src/pmda/index.js';

/** The agent's metrics for their names, ids and help. They cannot be read, as no agent stands behind them. */
export function declaredMetrics(): Metric[] {
  return fixedMetrics({ sessions: { commands: { serial: 0 } } } as AgentView);
}
