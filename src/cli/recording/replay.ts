import { existsSync } from 'node:fs';
import { readData, readPmids } from '../../archive/read-recording.js';
import { pmErrStr } from '../../model/errors.js';
import { stampToMs } from '../../model/stamp.js';
import { MalformedError } from '../../wire/byte-reader.js';
import type { RawValueSet } from '../../wire/decode-values.js';
import { LineCursor } from '../../wire/line-cursor.js';
import { lostEnding, type Ending } from '../../client/ending.js';
import type { Output } from '../running/output.js';
import { NULS_METRIC, PIPE_METRICS, valuesOf, type PipePmids } from '../../client/pipe-agent.js';
import { readReport } from '../../client/remote-run.js';
import type { Renderer } from '../running/render.js';

type Sink = Pick<Output, 'write' | 'broken'>;

const ABSENT = -1;
const COMPRESSED = ['.xz', '.zst', '.gz', '.bz2'];

/** Shows a recording's lines, and returns how its run ended. */
export async function replay(base: string, renderer: Renderer, output: Sink): Promise<Ending> {
  try {
    const ending = await showRecords(base, renderer, output);
    return ending ?? lostEnding(`the recording ${base} stops before the end of its run`);
  } catch (error) {
    if (error instanceof MalformedError)
      return lostEnding(`the recording ${base} is damaged: ${error.message}`);
    const { errno, path = base } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    return lostEnding(`cannot read the recording ${base}: ${whyUnreadable(path, errno)}`);
  }
}

function whyUnreadable(path: string, errno: number): string {
  const compressed = COMPRESSED.map((suffix) => path + suffix).find((name) => existsSync(name));
  return compressed ? `uncompress ${compressed} first` : `${path}: ${pmErrStr(errno)}`;
}

async function showRecords(base: string, renderer: Renderer, output: Sink): Promise<Ending | undefined> {
  const byName = readPmids(base);
  const entries = Object.entries(PIPE_METRICS).map(([key, name]) => [key, byName.get(name) ?? ABSENT]);
  const pmids = { ...Object.fromEntries(entries), nuls: byName.get(NULS_METRIC) } as PipePmids;
  if (pmids.firehose === ABSENT)
    return lostEnding(`${base} is an archive, but not of a run: it has no pipe.firehose`);

  let ending: Ending | undefined;
  for (const { stamp, sets } of readData(base)) {
    if (output.broken) break;
    const find = (pmid: number): RawValueSet | undefined =>
      sets.find((set) => set.pmid === pmid && !set.error);
    if (sets.length === 0 && !ending) await output.write([renderer.gap(stampToMs(stamp))]);
    for (const events of valuesOf(find(pmids.firehose), 'event').values() as Iterable<Buffer>) {
      // Of several runs in a merged archive, the last gives the status.
      ending = undefined;
      await output.write(renderer.lines(new LineCursor(events, pmids)));
    }
    const report = readReport([pmids.state, pmids.status, pmids.message].map(find));
    if (report?.status !== undefined)
      ending = { state: report.state, status: report.status, complaint: report.message };
  }
  return ending;
}
