import { isPublicText } from '../labels.js';
import { literal } from '../names.js';
import { rowCount, type MetricDraft, type Rules } from '../rules.js';
import { shareOf, type Sample } from '../sample.js';

const MAX_LINES = 100;
const MAX_LINE_LENGTH = 300;
const MAX_METRICS = 60;
const NUMBER = String.raw`\d+(?:\.\d+)?`;
const WORDS = String.raw`[A-Za-z][\w-]*(?: [A-Za-z][\w-]*){0,3}`;
const END = String.raw`(?=[\s,;)%]|$)`;
/** As in `2 users` and `512 K free memory`, at the start of a clause. */
const NUMBER_FIRST = new RegExp(String.raw`(?:^|[,;(])\s*${NUMBER}%? +(${WORDS})\s*(?=[,;)]|$)`, 'g');
/** As in `inuse 5`, `time=0.04` and `load average: 0.1, 0.2, 0.3`. */
const WORDS_FIRST = new RegExp(
  String.raw`(?<![\w.-])(${WORDS})[:= ] *(${NUMBER}(?:, ${NUMBER}(?=,|$))*)${END}`,
  'g',
);

function metricsIn(line: string): MetricDraft[] {
  const topic = /^[A-Za-z]\w*(?=: | \w+=)/.exec(line)?.[0] ?? '';
  const gauge = (name: string, match: string): MetricDraft => ({
    name,
    type: 'gauge',
    match,
    value: 'number',
  });
  const after = Array.from(line.matchAll(NUMBER_FIRST), ([, words = '']): MetricDraft => {
    const match = String.raw`(?<number>${NUMBER})%? +${literal(words).replace(/s?$/, 's?')}\s*(?:[,;)]|$)`;
    return words.startsWith('K ') ? { ...gauge(words.slice(2), match), unit: 'Kbyte' } : gauge(words, match);
  });
  const before = [...line.matchAll(WORDS_FIRST)].flatMap(
    ({ 0: whole, 1: words = '', 2: list = '', index }) => {
      const next = /^ (\w+)/.exec(line.slice(index + whole.length))?.[1] ?? '';
      // `up 57 min` will soon be `up 2 days`.
      if (/^(min|hour|day)/.test(next)) return [];
      const start = topic && index > 0 ? String.raw`^${topic}\b.*?\b` : String.raw`\b`;
      return list.split(', ').map((_, at) => {
        const skipped = at > 0 ? String.raw`(?:[\d.]+, ){${at}}` : '';
        const match = `${start}${literal(words)}[:= ] *${skipped}(?<number>${NUMBER})${next === 'ms' ? ' ms' : END}`;
        return {
          ...gauge(index > 0 ? `${topic} ${words}` : words, match),
          unit: next === 'ms' ? 'msec' : undefined,
        };
      });
    },
  );
  return [...after, ...before].filter(({ name }) => isPublicText(name.trim()));
}

/** A few lines in which words name the numbers beside them, as `uptime` prints. */
export function summary({ filled, kind }: Sample): Rules | undefined {
  if (kind !== 'run' || filled.length > MAX_LINES) return undefined;
  const byLine = filled.map((line) => metricsIn(line.slice(0, MAX_LINE_LENGTH)));
  if (shareOf(byLine, (metrics) => metrics.length) < 0.5) return undefined;
  const metrics = [...new Map(byLine.flat().map((metric) => [metric.match, metric])).values()];
  return { keys: {}, metrics: [...metrics.slice(0, MAX_METRICS), rowCount(true)], isState: true };
}
