import { Cron } from 'croner';
import { messageOf } from '../../model/errors.js';
import { checkHabits } from './check-habits.js';
import type { Finding } from './findings.js';
import { checkRuleKeys } from './rules.js';
import type { CommandKeys } from './schema.js';

type Key = keyof CommandKeys;

const PROCESS_KEYS: Key[] = [
  'params',
  'capabilities',
  'limits',
  'env',
  'cwd',
  'stderr',
  'pty',
  'timeout',
  'stop_signal',
];
const REQUEST_KEYS: Key[] = ['max_running', 'overflow'];

/** What is wrong with how a command's well-typed keys go together. */
export function checkCommand(name: string, keys: CommandKeys): Finding[] {
  return [
    ...checkName(name, keys),
    ...checkAction(keys),
    ...checkSchedule(keys),
    ...checkIdleKeys(keys),
    ...checkMetricsStart(keys),
    ...checkRuleKeys(keys),
    ...checkHabits(keys),
  ];
}

function* checkName(name: string, { metrics }: CommandKeys): Generator<Finding> {
  const message = `"${name}" cannot name a command`;
  if (/^(dis)?allow$/i.test(name)) {
    yield { path: [], message, hint: 'indent it under the command that it belongs to' };
  } else if (!/^\w[\w.-]{0,254}$/.test(name)) {
    yield { path: [], message, hint: 'use up to 255 letters, digits, "_", "." and "-"' };
  } else if (metrics && !/^[A-Za-z]\w*$/.test(name)) {
    const hint = 'use a letter, then letters, digits or _, as it becomes part of their names';
    yield { path: [], message: `${message} that has metrics`, hint };
  }
}

function* checkAction({ user, run, follow, journal, unwrap, env = {} }: CommandKeys): Generator<Finding> {
  if (user === undefined) {
    yield { path: [], message: 'user is missing', hint: 'name the account to act as, such as user: nobody' };
  }
  if (journal) {
    const [other] = Object.entries({ run, follow, unwrap }).find(([, given]) => given !== undefined) ?? [];
    if (other)
      yield { path: [other], message: `${other} does not go with journal`, hint: 'remove one of them' };
  } else if (run === undefined && follow === undefined) {
    yield { path: [], message: 'run is missing', hint: 'add run: [program, argument], or follow: /a/file' };
  } else if (run !== undefined && follow !== undefined) {
    yield { path: ['follow'], message: 'a command cannot both run and follow', hint: 'make two commands' };
  } else if (follow?.length === 0) {
    yield { path: ['follow'], message: 'follow names no file', hint: 'write follow: /a/file' };
  } else if (run !== undefined && !(typeof run === 'string' ? run : run[0])?.trim()) {
    yield { path: ['run'], message: 'run names no program', hint: 'write run: [program, argument]' };
  }
  for (const name of Object.keys(env).filter((variable) => !/^[A-Za-z_]\w*$/.test(variable))) {
    const hint = 'use a letter or _, then letters, digits or _';
    yield { path: ['env', name], message: `"${name}" cannot name an environment variable`, hint };
  }
}

function* checkSchedule({ start, follow, journal }: CommandKeys): Generator<Finding> {
  if (typeof start !== 'object') return;
  if ((follow ?? journal) !== undefined) {
    yield {
      path: ['start'],
      message: `${journal ? 'the journal' : 'a followed file'} has no schedule`,
      hint: 'remove start',
    };
  } else if ((start.every === undefined) === (start.cron === undefined)) {
    yield {
      path: ['start'],
      message: 'start takes either every or cron',
      hint: 'write start: { every: 30s }',
    };
  }
  const fault = start.cron === undefined ? undefined : faultInCron(start.cron);
  const hint = "write minute, hour, day, month and weekday, such as '*/5 * * * *'";
  if (fault) yield { path: ['start', 'cron'], message: `bad cron pattern: ${fault}`, hint };
}

function faultInCron(pattern: string): string | undefined {
  try {
    // Croner would take text with a colon for a single date.
    if (pattern.includes(':')) return 'it holds a colon';
    return new Cron(pattern).nextRun() ? undefined : 'that time never comes';
  } catch (error) {
    return messageOf(error).replace(/^CronPattern: /, '');
  }
}

function* checkIdleKeys(keys: CommandKeys): Generator<Finding> {
  const follows = (keys.follow ?? keys.journal) !== undefined;
  const idle: [applies: boolean, idleKeys: Key[], where: string][] = [
    [follows, PROCESS_KEYS, keys.journal ? 'on the journal' : 'on a followed file'],
    [follows || keys.start !== undefined, REQUEST_KEYS, 'on an always-on source'],
    [!follows, ['from'], 'without follow'],
  ];
  for (const [applies, idleKeys, where] of idle) {
    for (const key of applies ? idleKeys.filter((name) => name in keys) : []) {
      yield { path: [key], severity: 'warning', message: `${key} has no effect ${where}`, hint: 'remove it' };
    }
  }
}

function* checkMetricsStart({ metrics, start, follow, journal }: CommandKeys): Generator<Finding> {
  if (!metrics || (start ?? follow ?? journal) !== undefined) return;
  yield {
    path: ['metrics'],
    message: 'metrics need start or follow',
    hint: 'add start: always, or a schedule',
  };
}
