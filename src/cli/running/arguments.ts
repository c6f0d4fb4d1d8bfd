import { encodeParameters } from '../../client/parameters.js';
import type { RemoteCommand } from '../../client/pipe-agent.js';
import { closestName } from '../../model/closest.js';

/** The string to store for `VALUE` and `name=VALUE` arguments. */
export function storedText(command: RemoteCommand, args: readonly string[]): string {
  const names = command.format === 'classic' ? [] : command.params.map(({ name }) => name);
  const named = new Map<string, string>();
  const positional: string[] = [];
  for (const arg of args) {
    const [name, value] = splitNamed(arg, names) ?? [];
    if (name === undefined) positional.push(arg);
    else if (named.has(name)) throw new Error(`parameter "${name}" is given twice`);
    else named.set(name, value ?? '');
  }
  return encodeParameters(command, positional, named);
}

/** A value may have an `=` of its own, so only a declared name, or a near miss of one, counts as a name. */
function splitNamed(arg: string, names: readonly string[]): [name: string, value: string] | undefined {
  const [, name, value = ''] = /^([a-z]\w*)=(.*)$/s.exec(arg) ?? [];
  if (name === undefined) return undefined;
  if (names.includes(name)) return [name, value];
  const closest = closestName(name, names);
  if (closest) throw new Error(`no parameter is named "${name}"; did you mean "${closest}"?`);
  return undefined;
}
