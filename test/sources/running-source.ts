import { userInfo } from 'node:os';
import { expect, onTestFinished } from 'vitest';
import { parseYaml } from '../../src/config/yaml/parse.js';
import { Source } from '../../src/sources/source.js';
import { Workers } from '../../src/sources/workers.js';

/** A configuration of these commands, run as the current user. JSON is YAML too. */
export function yamlOf(commands) {
  const entries = Object.entries(commands).map(([name, keys]) => [
    name,
    { user: userInfo().username, ...keys },
  ]);
  return JSON.stringify({ commands: Object.fromEntries(entries) });
}

function commandOf(keys) {
  const { commands, problems } = parseYaml({ path: 'test.yaml', text: yamlOf({ test: keys }) });
  expect(problems).toEqual([]);
  return commands[0];
}

/** Starts a source that stops when the current test ends, and keeps what its observer is told. */
export function runSource(keys, stateFolder, workers = new Workers(() => {})) {
  const seen = { starts: [], endings: [], warnings: [], stdout: '', stderr: '' };
  const source = new Source(commandOf(keys), {
    stateFolder,
    workers,
    observer: {
      notice: (_command, message) => seen.warnings.push(message),
      isWatched: () => true,
      started: (_command, pid) => seen.starts.push({ pid, at: performance.now() }),
      output: (_command, bytes, _kind, stream) => (seen[stream] += bytes),
      ended: (_command, ending) => seen.endings.push({ ...ending, values: values() }),
    },
  });
  /** By metric name, then instance name if there is one. */
  const values = () =>
    Object.fromEntries(
      source.metrics.flatMap((metric) =>
        metric.values().map(({ name, value }) => [`${metric.name} ${name}`.trim(), value]),
      ),
    );
  const stop = () => {
    const gone = source.stop('the test is over');
    source.closeNow();
    return gone.then(() => workers.whenIdle());
  };
  onTestFinished(stop);
  return Object.assign(seen, {
    source,
    values,
    stop,
    update: (changes) => source.update(commandOf({ ...keys, ...changes })),
    started: (count = 1) => expect.poll(() => seen.starts.length).toBeGreaterThanOrEqual(count),
    ended: (count = 1) => expect.poll(() => seen.endings.length).toBeGreaterThanOrEqual(count),
  });
}
