import * as z from 'zod';
import { confinementKeys } from './confinement-keys.js';
import { ruleKeys } from './rules.js';
import {
  absolutePath,
  accountName,
  boolean,
  duration,
  integer,
  keys,
  listOf,
  mapOf,
  oneOf,
  positiveInteger,
  text,
  timeLimit,
} from './scalars.js';

const SIGNALS = ['TERM', 'INT', 'HUP', 'QUIT', 'USR1', 'USR2', 'KILL'] as const;

const parameter = keys({
  type: oneOf(['string', 'integer', 'path']).describe('string, unless given'),
  help: text.describe('What the value means'),
  default: text.describe('Makes the parameter optional'),
  pattern: text.describe('A JavaScript regex for the whole value'),
  choices: listOf(text).describe('The only values accepted'),
  min: integer.describe('The lowest integer accepted; 0, unless given'),
  max: integer.describe('The highest integer accepted'),
  under: absolutePath.describe('The folder that a path must stay in'),
}).partial();

const accounts = keys({ users: listOf(accountName), groups: listOf(accountName) }).partial();

const start = z.union(
  [z.literal('always'), keys({ every: duration, cron: text }).partial()],
  "always, { every: 30s } or { cron: '*/5 * * * *' }",
);

/** Every key is optional here, so that a command with one bad key can still be checked for the rest. */
const PRIORITY = '([0-7]|emerg|alert|crit|err|warning|notice|info|debug)';
const journalName = text.regex(/^[^\0]+$/, 'a name');
const journalNames = z.union([journalName, listOf(journalName)], 'a name, or a list of names');
const journal = keys({
  unit: journalNames.describe('Only the entries of these systemd units'),
  identifier: journalNames.describe('Only the entries with these syslog identifiers, such as sshd'),
  priority: text
    .regex(
      new RegExp(`^${PRIORITY}(\\.\\.${PRIORITY})?$`),
      'a priority such as err, warning or 4, or a range such as err..info',
    )
    .describe('Only the entries of this priority or a more urgent one'),
}).partial();

export const commandKeys = keys({
  help: text.describe('What the command is for'),
  user: accountName.describe('The account that runs the command or reads the file'),
  run: z
    .union([z.string(), listOf(text)], 'a list of words, or a line of shell')
    .describe('A list is the argument vector, with no shell. A string goes to /bin/sh -c.'),
  params: mapOf(parameter.nullable()).describe('What a caller may pass, in order'),
  allow: z
    .union([z.literal('everyone'), accounts], 'everyone, or { users: [...], groups: [...] }')
    .describe('Who may use the command, besides root'),
  disallow: accounts.describe('Who may not, whatever allow says'),
  ...confinementKeys,
  env: mapOf(text).describe('Added to a clean environment'),
  cwd: absolutePath.describe('The working directory'),
  stderr: boolean.describe('false keeps stderr from readers'),
  pty: boolean.describe('Gives the program a terminal, so that it does not buffer'),
  timeout: timeLimit.describe('A time such as 30s, or none. 10m for a requested run, unless given.'),
  max_running: positiveInteger.describe('How many runs at once; 16, unless given'),
  stop_signal: oneOf([...SIGNALS, ...SIGNALS.map((name) => `SIG${name}` as const)]).describe(
    'What asks the command to stop; TERM, unless given',
  ),
  overflow: oneOf(['wait', 'drop']).describe(
    'What a slow reader causes: the command waits, or lines are lost',
  ),
  start: start.describe('Runs the command without being asked'),
  follow: z
    .union([absolutePath, listOf(absolutePath)], 'a path that starts with /, or a list of them')
    .describe('A file, a glob of files or a list of these, to follow in place of running a command'),
  journal: journal.describe("Follows systemd's journal in place of running a command; {} for all of it"),
  from: oneOf(['start', 'end']).describe(
    'Where to begin in a followed file that exists already, or in the journal',
  ),
  ...ruleKeys.shape,
}).partial();

export type CommandKeys = z.output<typeof commandKeys>;

/** The top of a file, whose commands are checked one by one. */
export const fileKeys = keys({ commands: mapOf(z.unknown()).nullish() }).nullable();

/** The JSON Schema for editors. */
export function editorSchema(): object {
  const command = commandKeys.meta({
    required: ['user'],
    oneOf: [{ required: ['run'] }, { required: ['follow'] }, { required: ['journal'] }],
  });
  const file = keys({ commands: mapOf(command).nullish() }).meta({ title: 'pcp-pipe commands' });
  return z.toJSONSchema(file, { io: 'input', target: 'draft-7' });
}
