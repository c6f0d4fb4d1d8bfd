import { messageOf } from '../../model/errors.js';
import type { SpecProblem } from '../../series/metric-spec.js';
import { compileAsWritten, groupNames } from '../fields/pattern.js';

export type { SpecProblem };

/** `any` when only the lines themselves can tell. */
export type KnownFields = readonly string[] | 'any';

export function fieldsWith(fields: KnownFields, match: string | undefined): KnownFields {
  if (fields === 'any' || match === undefined) return fields;
  // A broken regex is one problem, not one for each of its groups.
  return checkPattern([], match).length > 0 ? 'any' : [...fields, ...groupNames(match)];
}

export function checkPattern(path: SpecProblem['path'], source: string | undefined): SpecProblem[] {
  try {
    if (source !== undefined) compileAsWritten(source);
    return [];
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1)?.toLowerCase();
    const hint = source?.includes('(?P<')
      ? 'write a named group as (?<name>...), without the P'
      : "use JavaScript's syntax, in single quotes so that YAML keeps the backslashes";
    return [{ path, message: `bad regex: ${cause}`, hint }];
  }
}

export function checkField(path: SpecProblem['path'], field: string, fields: KnownFields): SpecProblem[] {
  if (fields === 'any' || fields.includes(field)) return [];
  const hint =
    fields.length > 0
      ? `the fields are ${fields.join(', ')}`
      : `add a group (?<${field}>...) to match, or set format`;
  return [{ path, message: `nothing provides the field "${field}"`, hint }];
}

/** From a parser's error of the form `what is wrong: what to write`. */
export function refusal(path: SpecProblem['path'], error: unknown): SpecProblem {
  const words = messageOf(error);
  const colon = words.lastIndexOf(': ');
  return { path, message: words.slice(0, colon), hint: words.slice(colon + 2) };
}
