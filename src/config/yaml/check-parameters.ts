import { basename } from 'node:path';
import { checkPattern } from '../../extract/spec/problems.js';
import type { Parameter } from '../command.js';
import { describeAccepted, firstFault } from '../parameter.js';
import { namesIn } from '../placeholders.js';
import { parametersOf } from './compile.js';
import type { Finding } from './findings.js';
import type { CommandKeys } from './schema.js';

const MAX_PARAMETERS = 64;
const MAX_CHOICES = 1000;
const SHELL = /^(a|ba|da|k|z)?sh$/;

export function checkParameters(keys: CommandKeys): Finding[] {
  const parameters = parametersOf(keys);
  if (parameters.length > MAX_PARAMETERS) {
    return [{ path: ['params'], message: `there are over ${MAX_PARAMETERS} parameters`, hint: 'use fewer' }];
  }
  return parameters.flatMap((parameter) =>
    [...checkDeclaration(parameter), ...checkUse(parameter, keys)].map((finding) => ({
      ...finding,
      path: ['params', parameter.name, ...finding.path],
    })),
  );
}

function* checkDeclaration(parameter: Parameter): Generator<Finding> {
  const { name, type, pattern, choices, min, max, under } = parameter;
  if (!/^[a-z][a-z0-9_]*$/.test(name)) {
    const hint = 'use a lower-case letter, then lower-case letters, digits or _';
    yield { path: [], message: `"${name}" cannot name a parameter`, hint };
  }
  for (const [key, needs] of [
    ['min', 'integer'],
    ['max', 'integer'],
    ['under', 'path'],
  ] as const) {
    if (parameter[key] === undefined || type === needs) continue;
    yield {
      path: [key],
      message: `${key} is not for a parameter of type ${type}`,
      hint: `add type: ${needs}`,
    };
  }
  if (type === 'path' && under === undefined) {
    yield { path: ['type'], message: 'a path needs a folder to stay in', hint: 'add under: /some/folder' };
  }
  if (max !== undefined && max < (min ?? 0)) {
    yield { path: ['max'], message: `no integer is from ${min ?? 0} to ${max}`, hint: 'set min below max' };
  }
  const badPattern = checkPattern(['pattern'], pattern);
  yield* badPattern.map((finding) => ({
    ...finding,
    message: `bad pattern for "${name}": ${finding.message}`,
  }));
  if (choices && (choices.length === 0 || choices.length > MAX_CHOICES)) {
    yield {
      path: ['choices'],
      message: `there are ${choices.length} choices`,
      hint: `give 1 to ${MAX_CHOICES}`,
    };
  } else if (badPattern.length === 0) {
    yield* checkOwnValues(parameter);
  }
}

function* checkOwnValues(parameter: Parameter): Generator<Finding> {
  const { choices = [], default: fallback } = parameter;
  const bad = firstFault(choices.map((choice) => [parameter, choice]));
  if (bad) {
    const message = `the choice "${choices[bad.index]}" ${bad.fault}`;
    yield { path: ['choices', bad.index], message, hint: 'change or remove it' };
  }
  const fault = fallback === undefined ? undefined : firstFault([[parameter, fallback]])?.fault;
  if (!fault) return;
  const hint = `"${parameter.name}" accepts ${describeAccepted(parameter)}`;
  yield { path: ['default'], message: `the default "${fallback}" ${fault}`, hint };
}

function* checkUse(parameter: Parameter, { run, env = {}, start }: CommandKeys): Generator<Finding> {
  const { name } = parameter;
  if (run === undefined) return;
  if (start !== undefined && parameter.default === undefined) {
    const message = `nobody can give "${name}" to a command that starts by itself`;
    yield { path: [], message, hint: 'give it a default' };
  }
  const used =
    typeof run === 'string' ? run.split(/\W+/).includes(name) : run.some((word) => uses(word, name));
  if (!used) {
    yield {
      path: [],
      severity: 'warning',
      message: `unused parameter "${name}"`,
      hint: `use $${name} in run, or remove it`,
    };
  }
  if (typeof run !== 'string') {
    yield* checkNotCode(parameter, run);
  } else if (Object.hasOwn(env, name)) {
    yield { path: [], message: `"${name}" is both a parameter and in env`, hint: 'rename one' };
  }
}

/** Catches the two ways in which a list would let the caller choose what runs. */
function* checkNotCode(
  { name, type, pattern, choices }: Parameter,
  argv: readonly string[],
): Generator<Finding> {
  if (choices) return;
  if (type !== 'path' && uses(argv[0] ?? '', name) && (pattern !== undefined || !argv[0]?.includes('/'))) {
    yield { path: [], message: `"${name}" would let the caller choose any program`, hint: 'give it choices' };
  }
  const shell = argv.findIndex((word) => SHELL.test(basename(word)));
  const flag = argv.findIndex((word, index) => shell >= 0 && index > shell && /^-[a-z]*c[a-z]*$/.test(word));
  const isPlainWord = type === 'integer' || (type === 'string' && pattern === undefined);
  if (flag >= 0 && !isPlainWord && uses(argv[flag + 1] ?? '', name)) {
    const hint = `write run as one string, where "$${name}" is a shell variable`;
    yield { path: [], message: `"${name}" would be parsed as shell code`, hint };
  }
}

const uses = (word: string, name: string): boolean => namesIn(word).includes(name);
