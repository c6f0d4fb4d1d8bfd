import { Diagnosis } from '../../extract/diagnosis.js';
import { Extractor } from '../../extract/extractor.js';
import { loadExtractingCommand } from '../extracting-command.js';
import { readInput } from '../read-input.js';
import { formatJson, formatReport } from './report.js';

export interface TryOptions {
  readonly config?: string;
  readonly input?: string;
  readonly json?: boolean;
}

export async function tryCommand(name: string, { config, input = '-', json }: TryOptions): Promise<void> {
  const { extraction } = await loadExtractingCommand(name, config);
  const diagnosis = new Diagnosis(extraction);
  // The clock stands still, so that `expire` hides nothing from a slow trial.
  const inspect = json ? undefined : diagnosis.inspect;
  const extractor = new Extractor(extraction, { source: 'file', now: () => 0, inspect });
  await readInput(input, extractor.open());
  process.stdout.write(json ? formatJson(extractor) : formatReport(extractor, diagnosis.findings()));
}
