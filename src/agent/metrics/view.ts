import type { Metric } from '../../pmda/index.js';
import type { LineCounts } from '../../series/delta.js';
import type { Sessions } from '../clients/sessions.js';
import type { CommandInstance } from '../commands/instance.js';
import type { Registry } from '../commands/registry.js';
import type { StoreHandler } from '../store/handler.js';

/** What the agent's metrics read and drive. */
export interface AgentView {
  readonly registry: Registry;
  readonly sessions: Sessions;
  readonly stores: StoreHandler;
  readonly memoryBytes: number;
  clientCount(): number;
  extractionCounts(instance: CommandInstance): LineCounts | undefined;
}

export type MetricGroup = (agent: AgentView) => Metric[];
