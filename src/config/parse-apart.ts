import type { FileContents } from './configuration.js';
import { ParserProcess } from './parser-process.js';
import type { SourceFile } from './scan.js';

const MAX_PROCESSES = 3;
/** Longer than a process takes to start and read an ordinary file. */
const SLOW_MS = 400;

interface Job {
  readonly file: SourceFile;
  readonly signal: AbortSignal;
  readonly resolve: (contents: FileContents) => void;
  readonly reject: (error: unknown) => void;
}

const waiting: Job[] = [];
/** Each stands for one process, and says whether its present file is taking long. */
const lanes = new Set<{ slow: boolean }>();

/**
 * Parses in a short-lived process. Files share one, the shortest first, and a slow file is left with it while the
 * rest move on to another. Rejects for trouble that may pass, or if aborted.
 */
export function parseApart(file: SourceFile, signal: AbortSignal): Promise<FileContents> {
  return new Promise((resolve, reject) => {
    waiting.push({ file, signal, resolve, reject });
    // Deferred, so that the shortest of one load's files is known.
    setImmediate(openLaneIfNeeded);
  });
}

function openLaneIfNeeded(): void {
  if (waiting.length > 0 && lanes.size < MAX_PROCESSES && [...lanes].every(({ slow }) => slow)) void work();
}

function takeShortest(): Job | undefined {
  return waiting.sort((a, b) => b.file.text.length - a.file.text.length).pop();
}

async function work(): Promise<void> {
  const lane = { slow: false };
  lanes.add(lane);
  let parser: ParserProcess | undefined;
  for (let job = takeShortest(); job; job = takeShortest()) {
    lane.slow = false;
    const timer = setTimeout(() => {
      lane.slow = true;
      openLaneIfNeeded();
    }, SLOW_MS);
    try {
      job.signal.throwIfAborted();
      parser ??= new ParserProcess();
      job.resolve(await parser.parse(job.file, job.signal));
    } catch (error) {
      job.reject(error);
    }
    clearTimeout(timer);
    if (!parser?.isAlive) parser = undefined;
  }
  parser?.close();
  lanes.delete(lane);
}
