import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { MAX_SAMPLE_BYTES } from '../../init/sample.js';
import { NEWLINE } from '../../lines/splitter.js';
import { signalGroup } from '../../os/spawn.js';
import { chunksOf } from '../read-input.js';

const MAX_STDERR_LENGTH = 1000;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const SIGKILL = 9;

/** Without the line that the limit, or the end of the time, has cut short. */
function wholeLines(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(NEWLINE, MAX_SAMPLE_BYTES - 1) + 1;
  return bytes.subarray(0, end || MAX_SAMPLE_BYTES);
}

export async function sampleFile(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(path, undefined)) {
    chunks.push(Buffer.from(chunk));
    if ((size += chunk.length) > MAX_SAMPLE_BYTES) return wholeLines(Buffer.concat(chunks));
  }
  return Buffer.concat(chunks);
}

export interface Run {
  readonly bytes: Buffer;
  /** The last of it. */
  readonly stderr: string;
  /** It had not ended when the time ran out, or Ctrl-C came. */
  readonly wasStopped: boolean;
  /** How it ended, unless that was with status 0. */
  readonly failure?: string;
}

/** Runs it in the locale that the agent would, and leaves none of its process group behind. */
export async function sampleCommand(
  [program = '', ...words]: readonly string[],
  limitMs: number,
): Promise<Run> {
  const env = { ...process.env, LC_ALL: 'C' };
  const child = spawn(program, words, { detached: true, env, stdio: ['ignore', 'pipe', 'pipe'] });
  await once(child, 'spawn');
  const chunks: Buffer[] = [];
  let [size, stderr, wasStopped] = [0, '', false];
  child.stdout.on('data', (chunk: Buffer) => {
    if (size <= MAX_SAMPLE_BYTES) chunks.push(chunk);
    size += chunk.length;
  });
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (stderr = (stderr + text).slice(-MAX_STDERR_LENGTH)));
  const end = (): void => {
    signalGroup(child.pid as number, SIGKILL);
    // A process that has left the group may still hold them.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const stop = (): void => {
    wasStopped = child.exitCode === null;
    end();
  };
  const timer = setTimeout(stop, limitMs);
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  const [status, signal] = (await once(child, 'close')) as [number | null, string | null];
  clearTimeout(timer);
  for (const each of STOP_SIGNALS) process.off(each, stop);
  end();

  const bytes = Buffer.concat(chunks);
  const failure = signal ? `was ended by ${signal}` : `exited with status ${status}`;
  return {
    bytes: wasStopped || size > MAX_SAMPLE_BYTES ? wholeLines(bytes) : bytes,
    stderr: stderr.trim(),
    wasStopped,
    failure: wasStopped || status === 0 ? undefined : failure,
  };
}
