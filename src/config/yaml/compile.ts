import { ANY, type Location, type Rule } from '../../access/rule.js';
import type { Action, Command, Parameter, Start } from '../command.js';
import { defined } from './defined.js';
import type { KeyPath } from './document.js';
import { extractionOf } from './rules.js';
import type { CommandKeys } from './schema.js';

const DEFAULT_TIMEOUT_MS = 600_000;
const DEFAULT_MAX_RUNNING = 16;

/** Undefined without a user, or with nothing to run or follow. */
export function compileCommand(name: string, at: Location, keys: CommandKeys): Command | undefined {
  const action = actionOf(keys);
  if (!action || keys.user === undefined) return undefined;
  const start = startOf(keys);
  const requested = start.kind === 'request';
  return defined({
    name,
    at,
    help: keys.help?.trim() ?? '',
    user: keys.user,
    ...(keys.run !== undefined && {
      capabilities: keys.capabilities && [...new Set(keys.capabilities)],
      limits: keys.limits,
    }),
    action,
    start,
    parameters: parametersOf(keys),
    env: { LC_ALL: 'C', ...keys.env },
    cwd: keys.cwd,
    stderr: keys.stderr ?? true,
    pty: keys.pty ?? false,
    timeoutMs: keys.timeout ?? defaultTimeout(start),
    maxRunning: requested ? (keys.max_running ?? DEFAULT_MAX_RUNNING) : 1,
    stopSignal: `SIG${(keys.stop_signal ?? 'TERM').replace(/^SIG/, '')}` as NodeJS.Signals,
    overflow: requested ? (keys.overflow ?? 'wait') : 'drop',
    extraction: extractionOf(keys),
  });
}

export function compileAccessRules(
  command: string,
  keys: CommandKeys,
  locate: (path: KeyPath) => Location,
): Rule[] {
  const rules: Rule[] = [];
  for (const effect of ['allow', 'disallow'] as const) {
    const given = keys[effect];
    if (given === 'everyone') {
      rules.push({ effect, subject: 'everyone', name: ANY, command, at: locate([effect]) });
      continue;
    }
    for (const subject of ['user', 'group'] as const) {
      for (const [index, name] of given?.[`${subject}s`]?.entries() ?? []) {
        rules.push({ effect, subject, name, command, at: locate([effect, `${subject}s`, index]) });
      }
    }
  }
  return [
    ...rules,
    { effect: 'allow', subject: 'user', name: 'root', command, at: locate([]), implicit: true },
  ];
}

export function parametersOf({ params = {} }: CommandKeys): Parameter[] {
  return Object.entries(params).map(([name, keys]) => ({ name, ...keys, type: keys?.type ?? 'string' }));
}

function actionOf({ run, follow, journal, from = 'end' }: CommandKeys): Action | undefined {
  if (journal) return { kind: 'follow', patterns: [], journal: defined(journal), from };
  if (run === undefined)
    return follow === undefined ? undefined : { kind: 'follow', patterns: [follow].flat(), from };
  return typeof run === 'string' ? { kind: 'shell', text: run } : { kind: 'argv', argv: run };
}

function startOf({ start, follow, journal }: CommandKeys): Start {
  if (start === 'always' || (follow ?? journal) !== undefined) return { kind: 'always' };
  if (start?.every !== undefined) return { kind: 'every', ms: start.every };
  return start?.cron === undefined ? { kind: 'request' } : { kind: 'cron', pattern: start.cron };
}

function defaultTimeout({ kind }: Start): number | undefined {
  if (kind === 'request') return DEFAULT_TIMEOUT_MS;
  return kind === 'always' ? Infinity : undefined;
}
