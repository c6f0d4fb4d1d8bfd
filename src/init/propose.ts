// From a sample to rules: a shipped example if one fits, and otherwise the first shape that knows the sample. Nothing
// here does I/O.
import { WRAPPER } from '../extract/records/containers.js';
import { Draft } from './draft.js';
import { EXAMPLES, WRAPPER_EXAMPLES } from './examples.js';
import type { Rules } from './rules.js';
import { UnusableSample, decodeSample, sampleOf, shareOf, type Sample, type SampleKind } from './sample.js';
import { csv } from './shapes/csv.js';
import { jsonDocument, jsonLines } from './shapes/json.js';
import { tableWithoutHeader } from './shapes/list.js';
import { logfmt } from './shapes/logfmt.js';
import { pairs, stanzas, summary } from './shapes/report.js';
import { tablesWithHeaders } from './shapes/table.js';
import { looseText, text } from './shapes/text.js';
import { isEmptyTable } from './tables/layout.js';
import { tryOn } from './trial.js';

/** The stricter come first. */
const SHAPES: readonly (readonly [title: string, read: (sample: Sample) => Rules | undefined])[] = [
  ['one JSON document', jsonDocument],
  ['JSON lines', jsonLines],
  ['logfmt', logfmt],
  ['a report on each of several things', stanzas],
  ['keys and values', pairs],
  ['CSV', csv],
  ['a table', (sample) => tablesWithHeaders(sample, 0.6)],
  ['a log of free text', text],
  [
    'a table among other lines',
    (sample) => (sample.kind === 'file' ? undefined : tablesWithHeaders(sample, 0.25)),
  ],
  ['a table without a header', tableWithoutHeader],
  ['numbers among words', summary],
  ['a log of free text', looseText],
];
const SHAPELESS =
  'has no shape that init knows: it is not JSON, logfmt, CSV, a table, keys and values, or a log with times or levels. ' +
  'If the program can write JSON, try that; otherwise write a template or match, and let pcp-pipe try show its fields';
const MAX_UNFED_SHARE = 0.05;
const SIGN_LENGTH = 256 * 1024;

export interface Proposal {
  /** What the sample was taken for. */
  readonly title: string;
  readonly draft: Draft;
  /** It is the state of something, to be read whole on a schedule, and not a log that grows. */
  readonly isState: boolean;
  /** Fields of the sample that no rule uses. */
  readonly unused: readonly string[];
}

interface Request {
  readonly kind: SampleKind;
  readonly bytes: Buffer;
  /** The file's path, or the command's words. */
  readonly origin: string;
  readonly readExample: (file: string) => string;
}

/** Throws an `UnusableSample` if no rules can be made. */
export function propose(request: Request): Proposal {
  const sample = decodeSample(request.kind, request.bytes);
  if (isEmptyTable(sample.filled))
    throw new UnusableSample('has the header of a table, but no rows; try again once it has some');
  const fits = ({ draft }: Proposal): boolean => {
    const { fed, unfed } = tryOn(
      draft.toYaml('draft', { user: 'nobody', run: ['true'], start: { every: '1m' } }),
      request.bytes,
    );
    // One record is spared, since a small sample may begin with a title.
    return fed > unfed && unfed <= Math.max(1, MAX_UNFED_SHARE * (fed + unfed));
  };
  const proposal =
    forContainer(sample, request, fits) ?? fromExamples(sample, request).find(fits) ?? fromShape(sample);
  if (!proposal) throw new UnusableSample(SHAPELESS);
  return proposal;
}

function fromExample(file: string, { readExample }: Request, isState = false): Proposal {
  return {
    title: `what the example ${file} reads`,
    draft: Draft.fromExample(readExample(file)),
    isState,
    unused: [],
  };
}

function fromExamples({ text, filled, kind }: Sample, request: Request): Proposal[] {
  const start = text.slice(0, SIGN_LENGTH);
  const isNamed = (file: string): number =>
    Number(request.origin.replace('httpd', 'apache').includes(file.replace('.yaml', '')));
  return EXAMPLES.filter(({ kinds }) => kinds?.includes(kind) ?? true)
    .filter(({ sign, share }) =>
      share ? shareOf(filled, (line) => sign.test(line)) >= share : sign.test(start),
    )
    .sort((a, b) => isNamed(b.file) - isNamed(a.file))
    .map(({ file, isState }) => fromExample(file, request, isState));
}

function fromShape(sample: Sample): Proposal | undefined {
  for (const [title, read] of SHAPES) {
    const rules = read(sample);
    if (rules)
      return { title, draft: Draft.fromRules(rules), isState: rules.isState, unused: unusedIn(rules) };
  }
  return undefined;
}

function unusedIn({ keys, metrics, fields = [] }: Rules): string[] {
  const used = new Set([
    keys.time?.field,
    ...metrics.flatMap(({ value, by = [] }) => [value, ...Object.values(by)]),
  ]);
  return fields.filter((field) => !used.has(field));
}

function forContainer(
  { filled }: Sample,
  request: Request,
  fits: (proposal: Proposal) => boolean,
): Proposal | undefined {
  for (const name of ['docker', 'cri'] as const) {
    const entries = filled.map((line) => WRAPPER[name].unwrap(line));
    if (shareOf(entries, (entry) => entry?.envelope.stream) < 0.9) continue;
    const printed = entries.map((entry) =>
      entry ? entry.text.replace(/\n$/, '') + (entry.isPartial ? '' : '\n') : '',
    );
    const inner = sampleOf('stream', printed.join(''));
    const found = [...fromExamples(inner, request), fromShape(inner)]
      .filter((proposal) => proposal !== undefined)
      .map((proposal) => ({
        ...proposal,
        title: `${proposal.title}, in a container's log`,
        draft: proposal.draft.unwrapping(name, { field: 'time', format: 'iso8601' }),
      }));
    return found.find(fits) ?? fromExample(WRAPPER_EXAMPLES[name], request);
  }
  return undefined;
}
