import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { stageFailure, stageFor } from '../../src/process/stage.js';
import { classic, yamlCommand } from '../config/support.js';

/** Runs the stage with nothing before it. */
function runStage(command, argv) {
  const invocation = { argv, env: {}, parameters: {} };
  const [program, ...words] = stageFor(command, invocation).argv;
  const { output, status } = spawnSync(program, words, {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  const failure = stageFailure(output[3], { code: status }, command, invocation);
  return { status, stdout: output[1], stderr: output[2], failure: failure?.message };
}

const runClassic = (text) => runStage(classic('c nobody true').commands[0], ['/bin/sh', '-c', text]);

test('the command does not run if its capabilities did not arrive', () => {
  expect(runStage(yamlCommand('run: [echo, ran], capabilities: [net_raw]'), ['echo', 'ran'])).toMatchObject({
    stdout: '',
    failure: 'the command could not start: its capabilities could not be applied',
  });
});

test.each([
  'echo "$0" $#',
  'no-such-program',
  'exit 1',
  'echo a\nif',
  'echo "open',
  '# nothing',
  'echo lost >&3',
])('the classic command %j does what a shell of its own would', (text) => {
  const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', text], { encoding: 'utf8' });
  // Of a syntax error, bash goes on to quote the line.
  const first = (lines) => lines.split('\n')[0];
  const staged = runClassic(text);
  expect({ ...staged, stderr: first(staged.stderr) }).toEqual({ status, stdout, stderr: first(stderr) });
});

test.each([1, 126, 127])(
  'status %i with no report is a failure of setpriv, not of a classic command',
  (code) => {
    const [command] = classic('c nobody true').commands;
    expect(stageFailure('', { code }, command, { argv: [] })).toMatchObject({ state: 'failed', status: 125 });
  },
);
