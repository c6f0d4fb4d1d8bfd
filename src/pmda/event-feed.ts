import { EVENT_FLAGS } from '../model/events.js';
import { stampFromMs } from '../model/stamp.js';
import type { Scalar } from '../model/values.js';
import type { AgentEvent, Client, Metric } from './metric.js';

export interface EventFeed {
  /** Adds one event, stamped now. Each parameter is a declared metric with a value. */
  readonly emit: (...parameters: (readonly [Metric, Scalar])[]) => void;
  /** An event metric's `read`. Each client gets each event once, from its first fetch onward. */
  readonly read: (client: Client) => AgentEvent[] | undefined;
}

/** Events for every client. One that falls more than `keep` behind is told how many it missed. */
export function eventFeed(keep = 1000): EventFeed {
  if (!Number.isInteger(keep) || keep < 1)
    throw new RangeError(`keep must be a whole number above 0, not ${keep}`);
  const ring: AgentEvent[] = [];
  const positions = new WeakMap<Client, number>();
  let emitted = 0;
  return {
    emit(...parameters) {
      ring[emitted++ % keep] = { stamp: stampFromMs(Date.now()), flags: EVENT_FLAGS.point, parameters };
    },
    read(client) {
      const unread = emitted - (positions.get(client) ?? emitted);
      positions.set(client, emitted);
      if (unread === 0) return undefined;
      const oldest = emitted % keep;
      const events = [...ring.slice(oldest), ...ring.slice(0, oldest)].slice(-unread);
      const [first] = events;
      return first && unread > keep ? [{ stamp: first.stamp, missed: unread - keep }, ...events] : events;
    },
  };
}
