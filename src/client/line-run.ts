import { LineCursor, type LinePmids } from '../wire/line-cursor.js';
import type { RemoteRun } from './remote-run.js';
import type { Line, Run, RunEnding } from './types.js';

/** Like a pipe's buffer, this lets a command with little output end before anyone has read it. */
const HELD_BYTES = 2 ** 20;

/** Follows a started run as lines, and closes its connection when it ends. */
export function followLines(remote: RemoteRun, signal?: AbortSignal): Run {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort('SIGTERM');
  let abort = (): void => {};
  const batches = new TransformStream<Buffer, Buffer>(
    { start: (controller) => void (abort = () => controller.error(signal?.reason)) },
    undefined,
    { highWaterMark: HELD_BYTES, size: (events) => events.length },
  );
  const writer = batches.writable.getWriter();
  // Leaving the loop and aborting both break the stream. What comes after that is thrown away.
  writer.closed.catch(stop);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);

  const follow = async (): Promise<RunEnding> => {
    try {
      const { complaint, ...ending } = await remote.follow(
        ({ events }) => writer.write(events).catch(stop),
        stopping.signal,
      );
      return complaint === undefined ? ending : { ...ending, message: complaint };
    } finally {
      signal?.removeEventListener('abort', abort);
      remote.agent.client.close();
      writer.close().catch(() => {});
    }
  };
  const lines = linesOf(batches.readable, remote.agent.pmids, signal);
  return { ended: follow(), stop, [Symbol.asyncIterator]: () => lines };
}

async function* linesOf(
  batches: AsyncIterable<Buffer>,
  pmids: LinePmids,
  signal?: AbortSignal,
): AsyncGenerator<Line> {
  let missed = 0;
  for await (const events of batches) {
    for (const cursor = new LineCursor(events, pmids); cursor.next();) {
      signal?.throwIfAborted();
      const { kind, partial } = cursor;
      if (kind === 'missed') missed += cursor.missed;
      if (kind !== 'stdout' && kind !== 'stderr') continue;
      const line = cursor.text('utf8');
      yield { stream: kind, line, time: new Date(cursor.time), partial, missed };
      missed = 0;
    }
  }
}
