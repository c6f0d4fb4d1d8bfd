import { setTimeout as delay } from 'node:timers/promises';
import { warnOfUnknownOptions } from '../model/options.js';
import { receivePdus, send } from './pmcd-pipes.js';
import type { Metric } from './metric.js';
import { Responder, type AgentOptions } from './responder.js';

/** With a request's own deadline, this stays within the 5 s that pmcd allows. */
const MAX_START_WAIT_MS = 2500;

export interface ServeOptions extends AgentOptions {
  /** Slow start-up work. pmcd is greeted at once, and its first request waits for this, but not so long as to be dropped. */
  readonly ready?: Promise<unknown>;
  /** pmcd has closed the connection, or a signal came. If pmcd is stopping, some 150 ms are left. The process exits after it. */
  onStop?(): void | Promise<void>;
}

const OPTIONS: readonly (keyof ServeOptions)[] = [
  'name',
  'domain',
  'metrics',
  'labels',
  'subtrees',
  'ready',
  'deadlineMs',
  'onLeave',
  'onStop',
  'onError',
];

export interface Agent {
  /** Clients that have fetched or stored, and are still connected. */
  readonly clientCount: number;
  /** Replaces the metrics, and tells clients that names and labels have changed. Throws for a bad declaration. */
  setMetrics(metrics: readonly Metric[]): void;
}

/** Serves pmcd on stdin and stdout until it closes them, then exits. Call it within 3 s of starting. */
export function serveAgent(options: ServeOptions): Agent {
  warnOfUnknownOptions(`serveAgent(${JSON.stringify(options.name)})`, options, OPTIONS);
  const responder = new Responder(options);
  // One stray line on stdout would get the agent dropped.
  console.log = console.info = console.debug = console.error;

  // Without a listener, SIGUSR1 makes Node open a debugger port to every local user.
  process.on('SIGUSR1', () => {});

  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  void Promise.race([converse(responder, options.ready), signalled])
    .catch((error: unknown) => {
      responder.report(error);
      process.exitCode = 1;
    })
    .then(() => options.onStop?.())
    .finally(() => process.exit());

  return {
    get clientCount() {
      return responder.clients.activeCount;
    },
    setMetrics: (metrics) => responder.setMetrics(metrics),
  };
}

async function converse(responder: Responder, ready: Promise<unknown> = Promise.resolve()): Promise<void> {
  send(responder.greeting());
  await Promise.race([ready, delay(MAX_START_WAIT_MS)]);
  await receivePdus(async (pdu) => {
    const reply = await responder.respond(pdu);
    if (reply) send(reply);
  });
}
