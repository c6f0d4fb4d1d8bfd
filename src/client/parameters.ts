import type { RemoteCommand } from './pipe-agent.js';

/**
 * The string to store to start a command. Positional values fill the parameters that are not named. Only their
 * arrangement is checked here: which values are acceptable is for the agent to say.
 */
export function encodeParameters(
  command: RemoteCommand,
  positional: readonly string[],
  named: ReadonlyMap<string, string> = new Map(),
): string {
  if (command.format === 'classic') {
    if (named.size > 0) throw new Error(`${command.name} takes its parameters by position, not by name`);
    return classicText(command.name, positional);
  }
  const names = command.params.map(({ name }) => name);
  const given = new Map(named);
  const open = names.filter((name) => !given.has(name));
  for (const value of positional) {
    const name = open.shift();
    if (name === undefined) {
      const takes = names.length > 0 ? `only ${names.join(', ')}` : 'no parameters';
      throw new Error(`"${value}" is a value too many: ${command.name} takes ${takes}`);
    }
    given.set(name, value);
  }
  return given.size === 0 ? '' : JSON.stringify(Object.fromEntries(given));
}

function classicText(name: string, values: readonly string[]): string {
  // The agent would take these for no value or for several, and shift the rest.
  const at = values.findIndex((value) => value === '' || /[\s,]/.test(value));
  if (at < 0) return values.join(' ');
  throw new Error(`parameter ${at + 1} of ${name} takes ASCII letters and digits only, not "${values[at]}"`);
}
