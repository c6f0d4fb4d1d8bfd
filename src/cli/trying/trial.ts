import { Parser, type ParserOptions } from '../../extract/parser.js';
import type { ExtractionSpec } from '../../extract/spec/spec.js';
import { parseDuration } from '../../model/duration.js';
import { SeriesStore } from '../../series/store.js';
import { loadExtractingCommand } from '../extracting-command.js';
import { readInput } from '../read-input.js';
import { formatJson, type Totals } from './totals.js';

export interface TryOptions {
  readonly config?: string;
  readonly input?: string;
  readonly for: string;
  readonly json?: boolean;
}

interface View extends Pick<ParserOptions, 'inspect'> {
  readonly format: (totals: Totals) => string;
}

async function viewForPeople(spec: ExtractionSpec): Promise<View> {
  const { Diagnosis } = await import('../../extract/diagnosis.js');
  const { formatReport } = await import('./report.js');
  const diagnosis = new Diagnosis(spec);
  return { inspect: diagnosis, format: (totals) => formatReport(totals, diagnosis.findings()) };
}

export async function tryCommand(name: string, options: TryOptions): Promise<void> {
  const { config, input, json } = options;
  const durationMs = parseDuration(options.for);
  const command = await loadExtractingCommand(name, config);
  const { inspect, format }: View = json ? { format: formatJson } : await viewForPeople(command.extraction);
  const report = (totals: Totals): void => void process.stdout.write(format(totals));

  if (input === undefined) {
    const { runLive } = await import('./live.js');
    if (!(await runLive(command, { inspect, durationMs, report }))) process.exitCode = 1;
    return;
  }
  // The clock stands still, so that `expire` hides nothing from a slow trial.
  const store = new SeriesStore({ metrics: command.extraction.metrics, origin: 'file' }, { now: () => 0 });
  const parser = new Parser(command.extraction, { inspect });
  const applyDelta = (): void => store.apply(parser.takeDelta());
  await readInput(input, parser.open({ file: input }), { afterWork: () => parser.isFull && applyDelta() });
  applyDelta();
  report(store);
}
