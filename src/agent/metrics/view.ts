import type { Metric } from '../../pmda/index.js';
import type { Entry, Registry } from '../registry.js';
import type { Switchboard } from '../switchboard.js';

/** What the agent's metrics read and drive. */
export interface AgentView {
  readonly registry: Registry;
  readonly switchboard: Switchboard;
  readonly memoryBytes: number;
  clientCount(): number;
  extractionCounts(entry: Entry): { unmatched: number; skipped: number } | undefined;
}

export type MetricGroup = (agent: AgentView) => Metric[];
