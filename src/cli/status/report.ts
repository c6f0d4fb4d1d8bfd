import type { SourceDetails } from '../../model/source-status.js';
import type { SourceStatus } from './fetch.js';
import type { ShownFindings } from './findings.js';
import { formatTime, hanging, plural } from './layout.js';

const MAX_FILES_SHOWN = 10;
const MAX_NAME_WIDTH = 24;
const LABEL_WIDTH = 11;

export interface FullStatus extends SourceStatus, Omit<SourceDetails, 'findings'> {
  /** What it runs or follows. */
  readonly source: string;
  readonly findings: ShownFindings | undefined;
}

export function formatOverview(statuses: readonly SourceStatus[]): string[] {
  if (statuses.length === 0)
    return [hanging('', 'The pipe agent has no always-on sources: no command has follow, journal or start.')];
  const width = Math.min(MAX_NAME_WIDTH, Math.max(...statuses.map(({ name }) => name.length)));
  const lines = statuses.map(({ name, state, reason }) =>
    hanging(`${name.padEnd(width)}  ${state.padEnd(7)}  `, reason),
  );
  const isAllWell = statuses.every(({ state }) => state === 'ok');
  return [...lines, ...note(!isAllWell, '"pcp-pipe status NAME" tells more of one source.')];
}

export function formatFullStatus(status: FullStatus): string[] {
  const {
    name,
    state,
    reason,
    source,
    problems = [],
    incidents = [],
    files = [],
    lastLine,
    lastRun,
  } = status;
  const moreFiles = files.length > MAX_FILES_SHOWN ? ['and more; see --json'] : [];
  const fileLines = files
    .slice(0, MAX_FILES_SHOWN)
    .map(({ path, unreadBytes }) => (unreadBytes ? `${path}, ${plural(unreadBytes, 'byte')} unread` : path));
  return [
    hanging(`${name}: `, `${state}. ${reason}`),
    '',
    ...labelled('Source', source.trim().split('\n')),
    ...labelled('Problem', problems),
    ...labelled(
      'Earlier',
      incidents.map(({ time, message }) => `${formatTime(time)}: ${message}`),
    ),
    ...labelled('Files', [...fileLines, ...moreFiles]),
    ...labelled('Unread', [plural(status.backlog, 'byte')]),
    ...labelled('Last line', [lastLine ? formatTime(lastLine) : 'none since the source started']),
    ...labelled(
      'Last run',
      lastRun ? [`ended ${formatTime(lastRun.time)}`, lastRun.message ?? `status ${lastRun.status}`] : [],
    ),
    ...labelled('Stderr', lastRun?.stderr?.trimEnd().split(/\r?\n/) ?? []),
    ...formatCounts(status),
    ...formatRecords(status.findings),
    ...note(status.awaitsWorker, 'Its worker did not answer in time, so counts are old or missing.'),
    ...note(
      !status.permitted,
      'Files, errors, stderr and sample lines are shown only to those who may read this source.',
    ),
  ];
}

function formatCounts({ counts, findings }: FullStatus): string[] {
  if (!counts) return [];
  const found = new Map(findings?.metrics.map((metric) => [metric.name, metric]));
  const metrics = counts.metrics.flatMap(({ name, fed }) => {
    const { missed = [], skipped } = found.get(name) ?? {};
    const hint = skipped?.hint ? `; ${skipped.hint}` : '';
    return [
      hanging('  ', `${name}: fed by ${plural(fed, 'row')}`),
      ...missed.map(({ count, reason }) => hanging('    ', `not by ${plural(count, 'row')}: ${reason}`)),
      ...(skipped
        ? [hanging('    ', `skipped ${plural(skipped.count, 'value')}, such as "${skipped.text}"${hint}`)]
        : []),
    ];
  });
  return section(`${plural(counts.records, 'record')} since ${formatTime(counts.since)}:`, metrics);
}

function formatRecords(findings: ShownFindings | undefined): string[] {
  const { unread = [], samples = [], errors = [], warnings = [] } = findings ?? {};
  return [
    ...section(
      'Records and rows that reached no metric:',
      unread.map(({ count, reason }) => hanging('  ', `${count.toLocaleString('en')}: ${reason}`)),
    ),
    ...section(
      'Sample lines that fed no metric:',
      samples.flatMap(({ text, reasons }) => [
        hanging('  ', text || '(an empty line)'),
        ...reasons.map((reason) => hanging('    ', reason)),
      ]),
    ),
    ...section(
      'Expressions that failed:',
      errors.map(({ where, count, message }) =>
        hanging('  ', `${where}, ${plural(count, 'time')}: ${message}`),
      ),
    ),
    ...section(
      'Warnings:',
      warnings.map(({ message }) => hanging('  ', message)),
    ),
  ];
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, at) => hanging((at === 0 ? label : '').padEnd(LABEL_WIDTH), line));
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines] : [];
}

function note(applies: boolean, text: string): string[] {
  return applies ? ['', hanging('', text)] : [];
}
