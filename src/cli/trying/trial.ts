import { Diagnosis } from '../../extract/diagnosis.js';
import { Extractor } from '../../extract/extractor.js';
import { parseDuration } from '../../model/duration.js';
import { loadExtractingCommand } from '../extracting-command.js';
import { readInput } from '../read-input.js';
import { formatJson, formatReport, type Totals } from './report.js';

export interface TryOptions {
  readonly config?: string;
  readonly input?: string;
  readonly for: string;
  readonly json?: boolean;
}

export async function tryCommand(name: string, options: TryOptions): Promise<void> {
  const { config, input, json } = options;
  const durationMs = parseDuration(options.for);
  const command = await loadExtractingCommand(name, config);
  const diagnosis = new Diagnosis(command.extraction);
  const inspect = json ? undefined : diagnosis.inspect;
  const report = (totals: Totals): void =>
    void process.stdout.write(json ? formatJson(totals) : formatReport(totals, diagnosis.findings()));

  if (input === undefined) {
    const { runLive } = await import('./live.js');
    if (!(await runLive(command, { inspect, durationMs, report }))) process.exitCode = 1;
    return;
  }
  // The clock stands still, so that `expire` hides nothing from a slow trial.
  const extractor = new Extractor(command.extraction, { source: 'file', now: () => 0, inspect });
  await readInput(input, extractor.open());
  report(extractor);
}
