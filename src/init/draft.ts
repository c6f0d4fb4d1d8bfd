// A draft is a YAML document, so that the library quotes whatever came from a sample. Its comments are all written here
// or in a shipped example.
import { Document, isMap, isScalar, parseDocument, visit, type Pair, type YAMLMap } from 'yaml';
import { plainName } from './names.js';
import { NOTES, type MetricDraft, type Rules } from './rules.js';

const HISTOGRAM_PARTS = ['_bucket', '_sum', '_count'];
/** A metric that would be longer on one line has a line for each key. */
const MAX_FLOW_LENGTH = 150;
const SOURCE_KEYS = ['user', 'follow', 'run', 'cwd', 'start', 'allow'];

const INTRODUCTION = [
  'Made by pcp-pipe init from a sample. Remove what you do not need, and copy it to /etc/pcp/pipe.conf.d.',
  'Anyone who can reach pmcd can read metrics and their labels, so keep personal data out of `by`.',
];
const KEY_NOTES: Readonly<Record<string, string>> = {
  multiline: 'Several lines make one record.',
  header: 'The lines that are no rows: headers, and any titles, rulers and totals.',
  skip: 'The lines above the first row.',
  columns: 'The names of the columns, from the left.',
  each: 'Each element is a row.',
  time: 'Only pcp-pipe import needs this.',
};
const GAUGES_NOTE =
  'A gauge shows the latest value. For a number that only grows, use type: counter, which gives a rate.';

/** The keys that say where the lines come from, and who may watch them. */
export interface SourceKeys {
  readonly user: string;
  readonly follow?: string;
  readonly run?: string | readonly string[];
  readonly cwd?: string;
  readonly start?: 'always' | { readonly every: string };
  readonly allow?: unknown;
}

const asComment = (...lines: string[]): string => lines.map((line) => ` ${line}`).join('\n');
const keyOf = ({ key }: Pair): string => String(isScalar(key) ? key.value : key);

function commandIn(document: Document): Pair<unknown, YAMLMap> & { value: YAMLMap } {
  return (document.get('commands') as YAMLMap).items[0] as Pair<unknown, YAMLMap> & { value: YAMLMap };
}

function comment(map: YAMLMap, key: string, text: string | undefined): void {
  const node = map.items.find((pair) => keyOf(pair) === key)?.key;
  if (text && isScalar(node)) node.commentBefore = asComment(text);
}

function named(metrics: readonly MetricDraft[]): Map<string, MetricDraft> {
  const taken = new Set<string>();
  return new Map(
    metrics.map((metric) => {
      const base = plainName(metric.name, 'value');
      const endings = metric.type === 'histogram' ? ['', ...HISTOGRAM_PARTS] : [''];
      let name = base;
      for (let number = 2; endings.some((ending) => taken.has(name + ending)); number++)
        name = `${base}_${number}`;
      for (const ending of endings) taken.add(name + ending);
      return [name, metric];
    }),
  );
}

/** One command's rules, before it has a name or a source. */
export class Draft {
  private constructor(private readonly document: Document) {}

  static fromExample(text: string): Draft {
    return new Draft(parseDocument(text));
  }

  static fromRules({ keys, metrics }: Rules): Draft {
    const byName = named(metrics);
    const specs = [...byName].map(
      ([name, { type, ...rest }]) => [name, { type, ...rest, name: undefined, note: undefined }] as const,
    );
    const command = { ...keys, metrics: new Map(specs) };
    const document = new Document({ commands: { draft: command } }, { aliasDuplicateObjects: false });
    const { value: map } = commandIn(document);
    const metricMap = map.get('metrics') as YAMLMap;
    visit(map, {
      Scalar(_, node) {
        if (node.value === '\t') node.type = 'QUOTE_DOUBLE';
      },
      Collection(_, node) {
        const holdsCode =
          node === map.get('fields') || (isMap(node) && JSON.stringify(node).length > MAX_FLOW_LENGTH);
        node.flow = node !== map && node !== metricMap && !holdsCode;
      },
    });
    document.commentBefore = asComment(...INTRODUCTION);
    for (const [key, note] of Object.entries(KEY_NOTES)) comment(map, key, note);
    for (const [name, { note }] of byName) comment(metricMap, name, note && NOTES[note]);
    if (metrics.some(({ type, value }) => type === 'gauge' && value)) comment(map, 'metrics', GAUGES_NOTE);
    return new Draft(document);
  }

  /** The same rules, for what a container prints. */
  unwrapping(wrapper: string, time: object): this {
    const { value: map } = commandIn(this.document);
    this.#prepend({ unwrap: wrapper });
    if (!map.has('time')) this.#prepend({ time });
    return this;
  }

  /** The whole file. */
  toYaml(name: string, source: SourceKeys): string {
    const copy = new Draft(this.document.clone());
    const command = commandIn(copy.document);
    command.key = copy.document.createNode(name);
    command.value.items = command.value.items.filter((pair) => !SOURCE_KEYS.includes(keyOf(pair)));
    copy.#prepend(source);
    return copy.document.toString({
      lineWidth: 0,
      singleQuote: true,
      blockQuote: false,
      flowCollectionPadding: true,
    });
  }

  #prepend(keys: object): void {
    const given = Object.entries(keys).filter(([, value]) => value !== undefined);
    const pairs = given.map(([key, value]) => this.document.createPair(key, value, { flow: true }));
    commandIn(this.document).value.items.unshift(...pairs);
  }
}
