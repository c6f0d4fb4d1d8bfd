import { formatProblem } from '../../config/problem.js';
import type { Findings } from '../../extract/diagnosis.js';
import { Parser, type ParserOptions } from '../../extract/parser.js';
import type { ExtractionSpec } from '../../extract/spec/spec.js';
import { MAX_DURATION_MS, parseDuration } from '../../model/duration.js';
import { threadCpuMs } from '../../os/thread-time.js';
import { kindOf } from '../../series/kinds/index.js';
import { SeriesStore } from '../../series/store.js';
import { readInput } from '../read-input.js';
import { loadDraft, warningsFromHost } from './load.js';
import { formatJson, type Totals } from './totals.js';

export interface TryOptions {
  readonly config?: string;
  readonly input?: string;
  readonly for: string;
  readonly json?: boolean;
}

interface View extends Pick<ParserOptions, 'inspect'> {
  readonly format: (totals: Totals, findings?: Findings) => string;
}

async function viewForPeople(spec: ExtractionSpec): Promise<View> {
  const { Diagnosis } = await import('../../extract/diagnosis.js');
  const { formatReport } = await import('./report.js');
  const diagnosis = new Diagnosis(spec);
  return {
    inspect: diagnosis,
    format: (totals, findings = diagnosis.findings()) => formatReport(totals, findings),
  };
}

/** A quantile or a distinct count then covers the whole trial. */
function withoutWindows<Command extends { extraction: ExtractionSpec }>(command: Command): Command {
  const metrics = Object.entries(command.extraction.metrics).map(
    ([name, metric]) =>
      [name, kindOf(metric).windowMs ? { ...metric, window: MAX_DURATION_MS } : metric] as const,
  );
  return { ...command, extraction: { ...command.extraction, metrics: Object.fromEntries(metrics) } };
}

export async function tryCommand(name: string, options: TryOptions): Promise<void> {
  const { config, input, json } = options;
  const durationMs = parseDuration(options.for);
  const { command, warnings } = await loadDraft(name, config);
  if (json && Object.keys(command.extraction.metrics).length === 0) {
    throw new Error(`"${name}" has no metrics; without --json, try shows the fields that they could use`);
  }
  for (const warning of [...warnings, ...(input === undefined ? await warningsFromHost(command) : [])]) {
    process.stderr.write(`${formatProblem(warning)}\n`);
  }
  const { inspect, format }: View = json ? { format: formatJson } : await viewForPeople(command.extraction);
  const report = (totals: Totals, findings?: Findings): void =>
    void process.stdout.write(format(totals, findings));

  if (input === undefined) {
    const { runLive } = await import('./live.js');
    if (!(await runLive(withoutWindows(command), { durationMs, report }))) process.exitCode = 1;
    return;
  }
  // The clock stands still, so that `expire` hides nothing from a slow trial.
  const store = new SeriesStore({ metrics: command.extraction.metrics, origin: 'file' }, { now: () => 0 });
  const parser = new Parser(command.extraction, { inspect, cpuMs: threadCpuMs });
  const applyDelta = (): void => {
    store.apply(parser.takeDelta());
    for (const { metric, keys } of store.takeRosters()) parser.keepTo({ metric, keys });
  };
  await readInput(input, parser.open({ file: input }), { afterWork: () => parser.isFull && applyDelta() });
  applyDelta();
  report(store);
}
