import { isUtf8 } from 'node:buffer';
import { printable } from '../model/text.js';
import type { Command, Invocation, Parameter } from './command.js';
import { canonicalValue, describeAccepted, firstFault, MAX_VALUE_BYTES } from './parameter.js';
import { fillNames, fillPositions, highestPosition, usesAllPositions } from './placeholders.js';

/** A refusal goes to the log, and a parameter may have a thousand choices. */
const MAX_HINT_LENGTH = 1000;

type Refusal = { refusal: string };
type Binding = { invocation: Invocation } | Refusal;

/** Checks what a client stored, without its closing NUL, and fills it into the command. Never rejects. */
export async function bindParameters(command: Command, stored: Buffer): Promise<Binding> {
  const { action, env } = command;
  if (action.kind === 'classic') return bindClassic(action.text, splitValues(stored.toString()));
  if (!isUtf8(stored)) return refuse('the parameters are not UTF-8 text');

  const given = readValues(command.parameters, stored.toString());
  if ('refusal' in given) return given;
  const values = await acceptValues(command.parameters, given);
  if ('refusal' in values) return values;

  const parameters = Object.fromEntries(values);
  if (action.kind === 'shell') {
    return { invocation: { argv: inShell(action.text), env: { ...env, ...parameters }, parameters } };
  }
  const argv = action.kind === 'argv' ? action.argv.map((word) => fillNames(word, values)) : [];
  return { invocation: { argv, env, parameters } };
}

function bindClassic(text: string, values: readonly string[]): Binding {
  // These values become shell code, so this test is all that keeps them harmless.
  const bad = values.findIndex((value) => !/^[A-Za-z0-9]+$/.test(value) || value.length > MAX_VALUE_BYTES);
  const accepted = `ASCII letters and digits only, up to ${MAX_VALUE_BYTES}`;
  if (bad >= 0) return refuse(`parameter ${bad + 1} accepts ${accepted}, not ${quoted(values[bad] ?? '')}`);
  const needed = highestPosition(text);
  if (values.length < needed) {
    return refuse(`parameter ${values.length + 1} of ${needed} is missing; it accepts ${accepted}`);
  }
  // Only the values that the command uses are logged, or any caller could fill the log with spare ones.
  const parameters = Object.fromEntries(values.slice(0, needed).map((value, index) => [index + 1, value]));
  if (usesAllPositions(text)) {
    parameters[0] = values.join(' ');
    if (parameters[0].length > MAX_VALUE_BYTES)
      return refuse(`the parameters together are over ${MAX_VALUE_BYTES} bytes`);
  }
  return { invocation: { argv: inShell(fillPositions(text, values)), env: {}, parameters } };
}

function readValues(parameters: readonly Parameter[], text: string): Map<string, string> | Refusal {
  const names = parameters.map(({ name }) => name);
  if (text.trimStart().startsWith('{')) return readJsonValues(names, text);
  const values = splitValues(text);
  // pmval must store something to start a command, so one with no parameters takes any text.
  if (names.length > 0 && values.length > names.length) {
    return refuse(`${values.length} values are too many, as ${takes(names)}`);
  }
  return new Map(values.slice(0, names.length).map((value, index) => [names[index] ?? '', value]));
}

function readJsonValues(names: readonly string[], text: string): Map<string, string> | Refusal {
  let object: Record<string, unknown>;
  try {
    object = JSON.parse(text) as Record<string, unknown>;
  } catch {
    return refuse('the parameters start with "{" but are not a JSON object');
  }
  const values = new Map<string, string>();
  for (const [name, value] of Object.entries(object)) {
    if (!names.includes(name)) return refuse(`there is no parameter ${quoted(name)}; ${takes(names)}`);
    if (typeof value !== 'string' && !Number.isSafeInteger(value)) {
      return refuse(`parameter "${name}" must be a JSON string or integer`);
    }
    values.set(name, String(value));
  }
  return values;
}

async function acceptValues(
  parameters: readonly Parameter[],
  given: ReadonlyMap<string, string>,
): Promise<Map<string, string> | Refusal> {
  const accepts = (parameter: Parameter): string =>
    `accepts ${shortened(describeAccepted(parameter), MAX_HINT_LENGTH)}`;
  const valueOf = (parameter: Parameter): string | undefined =>
    given.get(parameter.name) ?? parameter.default;
  const bad = firstFault(parameters.map((parameter) => [parameter, valueOf(parameter) ?? '']));
  const values = new Map<string, string>();
  for (const [index, parameter] of parameters.entries()) {
    const { name } = parameter;
    const value = valueOf(parameter);
    if (value === undefined) return refuse(`parameter "${name}" is missing; it ${accepts(parameter)}`);
    const fault = index === bad?.index ? bad.fault : undefined;
    const canonical = fault ? undefined : await canonicalValue(parameter, value);
    if (canonical === undefined) {
      const reason = fault ?? 'is missing or outside that folder';
      return refuse(`parameter "${name}" ${accepts(parameter)}, but ${quoted(value)} ${reason}`);
    }
    values.set(name, canonical);
  }
  return values;
}

const splitValues = (text: string): string[] => text.split(/[ ,]+/).filter(Boolean);

const inShell = (text: string): string[] => ['/bin/sh', '-c', text];

const takes = (names: readonly string[]): string => `the command takes ${names.join(', ') || 'none'}`;

const shortened = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most)}...` : text;

const quoted = (value: string): string => `"${shortened(value, 60)}"`;

const refuse = (reason: string): Refusal => ({ refusal: printable(reason) });
