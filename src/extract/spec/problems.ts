import { messageOf } from '../../model/errors.js';
import type { SpecProblem } from '../../series/metric-spec.js';
import { compileAsWritten, groupNames } from '../fields/pattern.js';

export type { SpecProblem };
export type Problems = Generator<SpecProblem, void, void>;
export type Path = SpecProblem['path'];

/** What can be told of the fields at some point among the rules, without a record. */
export interface KnownFields {
  /** Each with whether it is sure to be text. */
  readonly named: ReadonlyMap<string, boolean>;
  /** Whether a record may have any others, and whether those are text. */
  readonly others?: 'text' | 'any';
  /** Which of `record`, `item` and `key` an expression can use. */
  readonly hasJson?: boolean;
  readonly hasElement?: boolean;
}

export function withNames(fields: KnownFields, names: readonly string[], areText: boolean): KnownFields {
  return { ...fields, named: new Map([...fields.named, ...names.map((name) => [name, areText] as const)]) };
}

export function withGroupsOf(fields: KnownFields, match: string | undefined): KnownFields {
  try {
    if (match === undefined) return fields;
    compileAsWritten(match);
    return withNames(fields, groupNames(match), true);
  } catch {
    // A broken regex is one problem, not one for each of its groups.
    return { ...fields, others: 'any' };
  }
}

/** For a regex that is JavaScript's alone, such as a parameter's `pattern`. */
export function checkPattern(path: Path, source: string | undefined): SpecProblem[] {
  const hint = source?.includes('(?P<') ? 'write a named group as (?<name>...), without the P' : undefined;
  return source === undefined ? [] : syntaxProblems(path, () => new RegExp(source), hint);
}

export function checkRuleSyntax(path: Path, source: string, hint?: string): SpecProblem[] {
  return syntaxProblems(path, () => compileAsWritten(source), hint);
}

function syntaxProblems(
  path: Path,
  compile: () => RegExp,
  hint = "use JavaScript's syntax, in single quotes so that YAML keeps the backslashes",
): SpecProblem[] {
  try {
    compile();
    return [];
  } catch (error) {
    return [{ path, message: `bad regex: ${messageOf(error).split(': ').at(-1)?.toLowerCase()}`, hint }];
  }
}

export function checkField(path: Path, field: string, { named, others }: KnownFields): SpecProblem[] {
  if (others || named.has(field)) return [];
  const hint =
    named.size > 0
      ? `the fields are ${[...named.keys()].join(', ')}`
      : `add a group (?<${field}>...) to match, or set format`;
  return [{ path, message: `nothing provides the field "${field}"`, hint }];
}

export function warning(path: Path, message: string, hint: string): SpecProblem {
  return { path, message, hint, severity: 'warning' };
}

/** From a parser's error of the form `what is wrong: what to write`. */
export function refusal(path: Path, error: unknown): SpecProblem {
  const words = messageOf(error);
  const colon = words.lastIndexOf(': ');
  return { path, message: words.slice(0, colon), hint: words.slice(colon + 2) };
}
