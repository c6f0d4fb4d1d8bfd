import type { Usage } from '../../config/command.js';
import { closestName } from '../../model/closest.js';

/**
 * The string to store for `VALUE` and `name=VALUE` arguments. Only their arrangement is checked here: which
 * values are acceptable is for the agent to say.
 */
export function storedText(command: Usage & { readonly name: string }, args: readonly string[]): string {
  if (command.format === 'classic') return classicText(command.name, args);
  if (args.length === 0) return '';
  const names = command.params.map(({ name }) => name);
  const given = new Map<string, string>();
  const positional: string[] = [];
  for (const arg of args) {
    const [name, value] = splitNamed(arg, names) ?? [];
    if (name === undefined) positional.push(arg);
    else if (given.has(name)) throw new Error(`parameter "${name}" is given twice`);
    else given.set(name, value ?? '');
  }
  const open = names.filter((name) => !given.has(name));
  for (const value of positional) {
    const name = open.shift();
    if (name === undefined) {
      const takes = names.length > 0 ? `only ${names.join(', ')}` : 'no parameters';
      throw new Error(`"${value}" is a value too many: ${command.name} takes ${takes}`);
    }
    given.set(name, value);
  }
  return JSON.stringify(Object.fromEntries(given));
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

function classicText(name: string, args: readonly string[]): string {
  // The agent would take these for no value or for several, and shift the rest.
  const at = args.findIndex((arg) => arg === '' || /[\s,]/.test(arg));
  if (at < 0) return args.join(' ');
  throw new Error(`parameter ${at + 1} of ${name} takes ASCII letters and digits only, not "${args[at]}"`);
}
