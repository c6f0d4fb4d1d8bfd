// Metrics from the words of a log's messages.
import { columnOf } from './columns.js';
import { METHODS } from './labels.js';
import { measureOf } from './measures.js';
import { metricsForEvents } from './metrics.js';
import type { MetricDraft } from './rules.js';
import { groupsIn } from './sample.js';

const PHRASES = {
  duration: String.raw`(?<![\w.])(?<duration>\d+(?:\.\d+)? ?(?:ns|us|µs|ms|s|sec|seconds))\b`,
  size: String.raw`(?<![\w.])(?<size>\d+(?:\.\d+)? ?(?:bytes|[kKMG]i?B))\b(?!/s)`,
};
/** The first that many lines fit is used. */
const REQUESTS = [
  { match: String.raw`"(?<method>${METHODS}) [^"]*" (?<status>\d{3})\b`, by: ['method', 'status'] },
  { match: String.raw`\b(?<status>[1-5]\d\d) \d+ (?<method>${METHODS}) `, by: ['method', 'status'] },
  { match: String.raw`\b(?<method>${METHODS}) /\S* (?<status>[1-5]\d\d)\b`, by: ['method', 'status'] },
  { match: String.raw`\b(?<method>${METHODS}) `, by: ['method'] },
];
/** Only these can be labels, since any other word of a message could be someone's name. */
const VERBS = `
  start stop restart reload exit finish complete succeed fail retry skip run connect disconnect accept reject open close
  listen read write send sent receive recv request download upload install upgrade remove purge configure status create
  delete update add save load sync rotate clean check login logout`;
const EVENT = String.raw`(?<![\w/.-])(?<event>(?:${VERBS.trim().replace(/e\b/g, 'e?').replace(/\s+/g, '|')})(?:s|[np]?(?:ed|ing))?)(?![\w/-])`;

export const PROBLEMS: MetricDraft = {
  name: 'problems',
  type: 'count',
  match: String.raw`(?i)\b(?:error|fail(?:ed|ure)?|fatal|warning|cannot|denied|refused|timed out)\b`,
};

/** A count by what happened, if most messages say so in a common word. */
export function eventCount(messages: readonly string[]): MetricDraft | undefined {
  const found = groupsIn(messages, EVENT, 'event', 'i');
  const words = [...new Set(found)].sort();
  if (words.length < 2 || found.length < 0.5 * messages.length) return undefined;
  const match = String.raw`(?<![\w/.-])(?<event>${words.join('|')})(?![\w/-])`;
  return { name: 'events', type: 'count', match, by: ['event'] };
}

/** Times, sizes and HTTP requests, where many messages mention one. */
export function phraseMetrics(lines: readonly string[]): MetricDraft[] {
  const isCommon = (found: readonly string[]): boolean =>
    found.length >= 0.2 * lines.length && (found.length > 1 || lines.length < 3);
  const quantities = Object.entries(PHRASES).flatMap(([name, match]) => {
    const found = groupsIn(lines, match, name);
    const measure = isCommon(found) ? measureOf(columnOf(name, found)) : undefined;
    return measure ? metricsForEvents(measure).map((metric) => ({ ...metric, match })) : [];
  });
  const requests = REQUESTS.find(({ match }) => isCommon(groupsIn(lines, match, 'method')));
  return requests ? [{ name: 'requests', type: 'count', ...requests }, ...quantities] : quantities;
}
