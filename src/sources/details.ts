import type { RowCounts, SourceDetails } from '../model/source-status.js';
import type { Activity } from './activity.js';
import type { Vitals } from './health.js';

/** Findings cost the worker time and anyone may ask, so they are good for this long. */
const FINDINGS_LIFE_MS = 1000;

export interface Rights {
  readonly mayRead: boolean;
  readonly isRoot: boolean;
}

const rowCounts = new WeakMap<object, RowCounts>();
const seconds = (ms: number): number => Math.floor(ms / 1000);
/** A time that lies ahead, after the clock was set back, is not recent. */
const isRecent = (time: number): boolean => Math.abs(Date.now() - time) < FINDINGS_LIFE_MS;

/** What one caller may know of a source now. It asks the worker for newer findings, and does not wait for them. */
export function detailsOf(
  source: Vitals & { explain(): void },
  idsFailure: string | undefined,
  rights: Rights,
): SourceDetails {
  const { activity, command, counts, stateFailure } = source;
  const { findings, lastRun, standing, trouble, incidents } = activity;
  if (counts && !isRecent(activity.findingsAskedAt)) {
    activity.findingsAskedAt = Date.now();
    source.explain();
  }
  const names = Object.keys(command.extraction?.metrics ?? {});
  const run = lastRun && {
    time: seconds(lastRun.endedAt),
    state: lastRun.ending.state,
    status: lastRun.ending.status,
  };
  const open: SourceDetails = {
    permitted: rights.mayRead,
    awaitsWorker: !!counts && !trouble && !(findings && isRecent(findings.cameAt)),
    lastRun: run,
    counts: counts && findings && { since: seconds(activity.countingSince), ...countsIn(findings, names) },
  };
  if (!rights.mayRead) return open;
  const stderr = command.stderr || rights.isRoot ? lastRun?.ending.stderrTail : undefined;
  return {
    ...open,
    lastRun: run && { ...run, message: lastRun?.ending.message, stderr },
    problems: [stateFailure, counts && idsFailure, trouble, standing?.problem].flatMap((text) => text ?? []),
    incidents: incidents.map(({ time, message }) => ({ time: seconds(time), message })),
    files: standing?.files,
    findings: counts && findings?.json,
  };
}

/** These are public and a worker may send anything, so only numbers are taken, under the configuration's names. */
function countsIn(findings: NonNullable<Activity['findings']>, names: readonly string[]): RowCounts {
  const known = rowCounts.get(findings);
  if (known) return known;
  const asCount = (value: unknown): number =>
    Number.isSafeInteger(value) ? Math.max(0, value as number) : 0;
  const { records, metrics } = parseObject(findings.json);
  const listed = Array.isArray(metrics) ? (metrics as ({ name?: unknown; fed?: unknown } | null)[]) : [];
  const fed = new Map(listed.slice(0, names.length).map((metric) => [metric?.name, metric?.fed]));
  const counts = {
    records: asCount(records),
    metrics: names.map((name) => ({ name, fed: asCount(fed.get(name)) })),
  };
  rowCounts.set(findings, counts);
  return counts;
}

function parseObject(json: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(json)) as Record<string, unknown>;
  } catch {
    return {};
  }
}
