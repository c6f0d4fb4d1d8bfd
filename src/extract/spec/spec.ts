import type { MetricSpecs } from '../../series/metric-spec.js';

export const FORMATS = ['json', 'logfmt', 'columns', 'csv', 'nagios'] as const;
export const WRAPPERS = ['docker', 'cri'] as const;

export interface Multiline {
  readonly start?: string;
  readonly continues?: string;
  readonly timeoutMs?: number;
}

export interface Remember {
  readonly key?: string;
  readonly fields: readonly string[];
  readonly forMs?: number;
}

/** The expressions that a command and a metric can both have. */
export interface RowKeys {
  readonly each?: string;
  readonly fields?: Readonly<Record<string, string>>;
  readonly if?: string;
}

/**
 * How one command's lines become metrics, as plain data, in the order in which the keys apply. `checkSpec` says
 * whether it makes sense.
 */
export interface ExtractionSpec extends RowKeys {
  readonly encoding?: string;
  /** `journal` is not typed, but comes with the key of that name. */
  readonly unwrap?: (typeof WRAPPERS)[number] | 'journal';
  readonly multiline?: Multiline | 'all';
  readonly header?: string;
  readonly skip?: { readonly rows?: number; readonly tables?: number };
  readonly match?: string;
  readonly template?: string;
  readonly format?: (typeof FORMATS)[number];
  readonly separator?: string;
  readonly parse?: string;
  readonly columns?: readonly string[];
  readonly remember?: Remember;
  readonly time?: { readonly field: string; readonly format: string | readonly string[] };
  /** With none, a `Diagnosis` shows the fields of the first rows. */
  readonly metrics: MetricSpecs;
}

/** Each of a spec's regexes, with the keys that lead to it. */
export function* regexesOf(spec: ExtractionSpec): Generator<[path: string[], source: string]> {
  const { start, continues } = typeof spec.multiline === 'object' ? spec.multiline : ({} as Multiline);
  yield* given(['multiline'], { start, continues });
  yield* given([], { header: spec.header, match: spec.match });
  for (const [name, { match, when = {}, unless = {} }] of Object.entries(spec.metrics)) {
    yield* given(['metrics', name], { match });
    yield* given(['metrics', name, 'when'], when);
    yield* given(['metrics', name, 'unless'], unless);
  }
}

function* given(path: string[], sources: Record<string, string | undefined>): Generator<[string[], string]> {
  for (const [key, source] of Object.entries(sources))
    if (source !== undefined) yield [[...path, key], source];
}
