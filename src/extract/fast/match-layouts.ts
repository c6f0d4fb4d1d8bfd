// The layouts for rules whose fields come from `match`, be it the command's or a metric's own. A layout goes over the
// line once for each regex, and either finds its groups, or shows that the line lacks something that it needs.
import { groupNames } from '../fields/pattern.js';
import { cached } from '../rows/helpers.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { MOST_LITERAL_LENGTH, MOST_VALUES } from './grid.js';
import type { Layout } from './layout.js';
import { at, lineStart } from './moves.js';
import { lacking, regexLayout, requiredLiterals } from './regex-layout.js';

/** What layouts call a field of a metric, which may be a group of its own `match`. */
export function fieldOfMetric(field: string, metric: number, match: string | undefined): string {
  return match !== undefined && groupNames(match).includes(field) ? `${metric} ${field}` : field;
}

export function matchLayouts(spec: ExtractionSpec): ((line: string) => Layout | undefined) | undefined {
  const own = Object.values(spec.metrics).flatMap(({ match }, metric) =>
    match === undefined ? [] : [{ match, prefix: `${metric} ` }],
  );
  const written = [{ match: spec.match ?? (own.length > 0 ? undefined : '^'), prefix: '' }, ...own];
  let [values, length] = [0, 0];
  const regexes = written.flatMap(({ match, prefix }) => {
    if (match === undefined) return [];
    const names = groupNames(match).map((name) => prefix + name);
    const fitting = regexLayout(match, values);
    values += names.length;
    length += match.length;
    return { names, fitting, literals: requiredLiterals(match) };
  });
  if (values > MOST_VALUES || length > MOST_LITERAL_LENGTH) return undefined;
  if (regexes.some(({ fitting, literals }) => !fitting && literals.length === 0)) return undefined;

  /** For each regex: which of its literals the lines lack, or -1. */
  const layoutFor = cached((lacks: string): Layout | undefined => {
    const parts = (JSON.parse(lacks) as number[]).map((lack, index) => {
      const { fitting, literals } = regexes[index] as (typeof regexes)[number];
      return lack < 0 ? fitting : lacking(literals[lack] as string);
    });
    if (!parts.every((part) => part !== undefined)) return undefined;
    return {
      code: parts.map(({ code }) => [at.set(lineStart.value), code]),
      placeOf(field) {
        const index = regexes.findIndex(({ names }) => names.includes(field));
        return parts[index]?.placeOf(field.replace(/.* /, '')) ?? -1;
      },
    };
  });
  return (line) => {
    const lacks = regexes.map(({ literals }) => literals.findIndex((literal) => !line.includes(literal)));
    // No metric sees a line that the command does not match.
    return layoutFor(JSON.stringify(spec.match !== undefined && lacks[0] !== -1 ? lacks.slice(0, 1) : lacks));
  };
}
