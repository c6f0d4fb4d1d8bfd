import type { Metric } from '../../pmda/index.js';
import type { Sessions } from '../clients/sessions.js';
import type { Registry } from '../commands/registry.js';
import type { LazySources } from '../lazy-sources.js';
import type { StoreHandler } from '../store/handler.js';

/** What the agent's metrics read and drive. */
export interface AgentView {
  readonly registry: Registry;
  readonly sessions: Sessions;
  readonly stores: StoreHandler;
  readonly sources: LazySources;
  readonly memoryBytes: number;
  clientCount(): number;
}

export type MetricGroup = (agent: AgentView) => Metric[];
