import { ANY, type Location, type Rule } from '../access/rule.js';
import { printable } from '../model/text.js';
import { logicalLines, type LogicalLine } from './classic-lines.js';
import type { Command } from './command.js';
import type { FileContents } from './configuration.js';
import { highestPosition } from './placeholders.js';
import { duplicateName, errorAt, firstProblems, warningAt, type Problem } from './problem.js';

const MAX_POSITION = 255;
const MAX_NAME_LENGTH = 255;

const ACCESS_HEADING = /^\[ ?access ?\] ?(#.*)?$/i;
const YAML_START = /^commands:( \{.*)?$/;
const RULE_START = /^(dis)?allow( |$)/i;
const RULE = /^(allow|disallow) (user|group) ([^\s:;,"]+) ?: ?([^\s;,"]+)(?: ?; ?(?:#.*)?| #.*)?$/i;
const RULE_FORM = 'write "allow|disallow user|group NAME : INSTANCE", one rule to a line';
const COMMAND_FORM = 'write "INSTANCE USER COMMAND [OPTIONS]", or start a comment with #';

/** Reads the format of `man pmdapipe`. */
export function parseClassic(file: string, source: string): FileContents {
  const commands = new Map<string, Command>();
  const rules: Rule[] = [];
  const problems: Problem[] = [];
  let inAccess = false;

  for (const line of logicalLines(source)) {
    const at = { file, line: line.line };
    if (YAML_START.test(line.text)) return { commands: [], rules: [], problems: [misnamedYaml(at)] };
    if (ACCESS_HEADING.test(line.text) && !line.cutOff) {
      inAccess = true;
      continue;
    }
    const parsed = damageIn(line, at) ?? (inAccess ? parseRule : parseCommand)(line.text, at);
    if ('severity' in parsed) problems.push(parsed);
    else if ('effect' in parsed) rules.push(parsed);
    else {
      const first = commands.get(parsed.name);
      if (first) problems.push(duplicateName(parsed, first));
      else commands.set(parsed.name, parsed);
      if (line.unclosed) {
        problems.push(warningAt(at, `${line.unclosed} is never closed`, 'close it, or the shell will fail'));
      }
    }
  }
  return { commands: [...commands.values()], rules, problems: firstProblems(problems) };
}

function misnamedYaml(at: Location): Problem {
  return errorAt(
    at,
    'this looks like YAML, but its name makes it a classic file',
    'rename it to end in .yaml',
  );
}

function damageIn({ text, cutOff }: LogicalLine, at: Location): Problem | undefined {
  if (cutOff) return errorAt(at, 'the file ends in a backslash', 'finish the line, or remove the backslash');
  if (/[\0\ufffd]/.test(text)) return errorAt(at, 'this line is not UTF-8 text', 'save the file as UTF-8');
  return undefined;
}

function parseRule(text: string, at: Location): Rule | Problem {
  const [, effect, subject, name, command] = RULE.exec(text) ?? [];
  if (!effect || !subject || !name || !command) {
    const hint = RULE_START.test(text) ? RULE_FORM : `${RULE_FORM}; commands go above [access]`;
    return errorAt(at, `malformed rule "${excerpt(text)}"`, hint);
  }
  return {
    effect: effect.toLowerCase() as Rule['effect'],
    subject: subject.toLowerCase() as Rule['subject'],
    name,
    command,
    at,
  };
}

function parseCommand(line: string, at: Location): Command | Problem {
  const [name = '', user, ...words] = line.split(' ');
  const text = words.join(' ');
  if (RULE_START.test(line)) {
    const hint = `put a line "[access]" above the rules; no command may be named "${name}"`;
    return errorAt(at, 'a rule with no [access] line above it', hint);
  }
  if (name.startsWith('[')) {
    return errorAt(
      at,
      `unknown section "${excerpt(line)}"`,
      'the only one is [access], on a line of its own',
    );
  }
  if (name === ANY || name.length > MAX_NAME_LENGTH || name !== printable(name) || /\s/.test(name)) {
    const hint = `use up to ${MAX_NAME_LENGTH} visible characters, then a plain space or tab`;
    return errorAt(at, `"${excerpt(name)}" cannot name a command`, hint);
  }
  if (!user) return errorAt(at, `"${name}" is missing its user and command`, COMMAND_FORM);
  if (!text) return errorAt(at, `"${name}" is missing its user or command`, COMMAND_FORM);
  if (highestPosition(text) > MAX_POSITION) {
    return errorAt(at, `"${name}" uses a parameter past $${MAX_POSITION}`, 'write $$ for a literal $');
  }
  return {
    name,
    at,
    help: '',
    user,
    action: { kind: 'classic', text },
    start: { kind: 'request' },
    parameters: [],
    env: {},
    stderr: false,
    pty: false,
    timeoutMs: Infinity,
    maxRunning: Infinity,
    stopSignal: 'SIGTERM',
    overflow: 'wait',
  };
}

const excerpt = (text: string): string => (text.length > 80 ? `${text.slice(0, 80)}...` : text);
