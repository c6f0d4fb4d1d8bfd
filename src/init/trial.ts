import { formatProblem, isError } from '../config/problem.js';
import { parseYaml } from '../config/yaml/parse.js';
import { Diagnosis, type Findings } from '../extract/diagnosis.js';
import { IS_BLANK, IS_HEADER } from '../extract/formats/table.js';
import { Parser } from '../extract/parser.js';
import type { ExtractionSpec } from '../extract/spec/spec.js';
import type { Slice } from '../extract/slice.js';
import { LineSplitter } from '../lines/splitter.js';
import { SeriesStore } from '../series/store.js';

/** What a file's rules make of a sample. */
export interface Trial {
  readonly totals: SeriesStore;
  readonly findings: Findings;
  /** How many records fed a metric, and how many did not, leaving out headers and blank lines. */
  readonly fed: number;
  readonly unfed: number;
}

class CountingDiagnosis extends Diagnosis {
  fed = 0;

  override receive(slice: Slice): void {
    for (let index = 0; index < slice.records; index++) if (slice.hasFed(index)) this.fed++;
    super.receive(slice);
  }
}

/** Reads the file as the agent would. Throws if `check` would find an error in it. */
function specOf(text: string): ExtractionSpec {
  const { commands, problems } = parseYaml({ path: 'init.yaml', text });
  const errors = problems.filter(isError).map(formatProblem);
  const spec = commands[0]?.extraction;
  if (!spec || errors.length > 0) throw new Error(['the rules would not pass check:', ...errors].join('\n'));
  return spec;
}

export function tryOn(yaml: string, bytes: Buffer, file?: string): Trial {
  const spec = specOf(yaml);
  const diagnosis = new CountingDiagnosis(spec);
  const totals = new SeriesStore({ metrics: spec.metrics, origin: 'file' }, { now: () => 0 });
  const parser = new Parser(spec, { inspect: diagnosis });
  const input = parser.open({ file });
  const drain = (): void => {
    for (let more = true; more; totals.apply(parser.takeDelta())) more = input.work();
  };
  const splitter = new LineSplitter(input.push);
  splitter.push(bytes);
  splitter.end();
  drain();
  input.endRecord();
  drain();
  const findings = diagnosis.findings();
  const layout = findings.unread.filter(
    ({ reason }) => reason === IS_HEADER || reason === IS_BLANK || reason.startsWith('skip '),
  );
  const { fed } = diagnosis;
  return {
    totals,
    findings,
    fed,
    unfed: findings.records - fed - layout.reduce((sum, { count }) => sum + count, 0),
  };
}
