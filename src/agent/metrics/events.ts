import { PM_ERR, PcpError, defineMetric } from '../../pmda/index.js';
import { readGatheredOutput } from '../../process/output.js';
import { PARAMETER_IDS } from './parameter-ids.js';
import type { MetricGroup } from './view.js';

export const eventMetrics: MetricGroup = ({ sessions, stores }) => [
  defineMetric({
    name: 'pipe.line',
    id: PARAMETER_IDS.stdout,
    type: 'string',
    semantics: 'instant',
    help: "Event parameter: one line of a command's stdout",
    longHelp: [
      'The bytes as they were printed, without the newline. A NUL appears as \\0.',
      'It has no value of its own. Fetching it tells the agent that this client is still',
      'working through its last records, and so puts off the stall limit.',
    ].join('\n'),
    refresh(client) {
      for (const run of sessions.of(client).unread) run.noteInterest();
    },
  }),
  defineMetric({
    name: 'pipe.firehose',
    id: { cluster: 0, item: 4 },
    type: 'event',
    semantics: 'instant',
    instances: sessions.commands,
    help: "Each command's output, one event record for each line",
    longHelp: [
      'Store parameters to one instance to run that command, then fetch its lines:',
      "    pmval -i NAME -x 'PARAMETERS' pipe.firehose",
      'A run is private to the client that started it. Its first record has the START',
      'flag and its last the END flag. An always-on source needs no store.',
    ].join('\n'),
    store: (client, values) =>
      stores.store(
        sessions.of(client),
        values.map(({ instance }) => instance),
        Buffer.from(values[0]?.value ?? []),
      ),
    refresh(client, wanted) {
      readGatheredOutput();
      const endIfFinished = (): void => {
        // This code, and no other, makes pmval return to the prompt.
        if (sessions.of(client).isFinished(wanted)) throw new PcpError(PM_ERR.NOTCONN);
      };
      const sources = wanted.filter((instance) => instance.isAlwaysOn);
      return sources.length > 0 ? sessions.subscribe(client, sources).then(endIfFinished) : endIfFinished();
    },
    read(client, instance) {
      const session = sessions.of(client);
      const run = session.latestRun(instance);
      run?.noteInterest();
      const awaitsVerdict =
        run?.isShared && run.state.phase !== 'ended' && !sessions.permits(client, instance);
      return awaitsVerdict ? undefined : session.events(instance);
    },
  }),
  defineMetric({
    name: 'pipe.stderr',
    id: PARAMETER_IDS.stderr,
    type: 'string',
    semantics: 'instant',
    help: "Event parameter: one line of a YAML command's stderr, in place of pipe.line",
  }),
  defineMetric({
    name: 'pipe.partial',
    id: PARAMETER_IDS.partial,
    type: 'u32',
    semantics: 'instant',
    help: 'Event parameter: present when no newline ended the line',
    longHelp: 'The line was too long for one record and goes on in the next, or it was the last.',
  }),
  defineMetric({
    name: 'pipe.nuls',
    id: PARAMETER_IDS.nuls,
    type: 'bytes',
    semantics: 'instant',
    help: "Event parameter: which of the line's bytes were NULs",
    longHelp: [
      'One bit for each byte that was printed, the lowest bit first; 1 for a NUL.',
      'It has no value of its own. Once a client has fetched it, that client gets it',
      'with each line that holds a NUL, and so can rebuild the exact bytes.',
    ].join('\n'),
    refresh(client) {
      sessions.of(client).wantsNuls = true;
    },
  }),
];
