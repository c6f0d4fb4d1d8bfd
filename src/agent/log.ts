import { closeSync, constants, fchmodSync, fstatSync, openSync, writeSync } from 'node:fs';
import { messageOf } from '../model/errors.js';

const { O_APPEND, O_CREAT, O_NOCTTY, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants;
const STDERR = 2;
const DEBUG_TOPICS = { runs: 'appl0', access: 'appl1', config: 'appl2' } as const;

type Level = 'debug' | 'info' | 'warn' | 'error';
type Logger = Readonly<Record<Level, (message: string, details?: object) => void>>;

export interface Log extends Readonly<Record<keyof typeof DEBUG_TOPICS, Logger>> {
  /** Lines that could not be written whole, as on a full disk. */
  readonly lostLines: number;
}

/** One logger for each debug option. Failing to write never throws, and never holds up the agent. */
export function openLog(path: string, debug: readonly string[]): Log {
  const { fd, trouble } = openLogFile(path);
  let lostLines = 0;
  let lineIsOpen = false;
  const write = (line: string): void => {
    const bytes = Buffer.from(`${lineIsOpen ? '\n' : ''}${escapeForTerminal(line)}`);
    try {
      lineIsOpen = writeSync(fd, bytes) < bytes.length;
      if (lineIsOpen) lostLines++;
    } catch {
      lostLines++;
    }
  };
  const writerFor =
    (level: Level): Logger[Level] =>
    (msg, details) =>
      write(`${JSON.stringify({ level, time: new Date(), ...details, msg }, spellOutErrors)}\n`);
  const root = { info: writerFor('info'), warn: writerFor('warn'), error: writerFor('error') };
  const topic = (name: string): Logger => ({
    ...root,
    debug: debug.includes(name) || debug.includes('all') ? writerFor('debug') : () => {},
  });

  if (trouble) root.warn(`cannot write ${path} (${trouble}), so the log goes to stderr`);
  const known: string[] = [...Object.values(DEBUG_TOPICS), 'all'];
  for (const name of debug)
    if (!known.includes(name)) root.info(`debug option "${name}" does nothing in this agent`);
  return {
    runs: topic(DEBUG_TOPICS.runs),
    access: topic(DEBUG_TOPICS.access),
    config: topic(DEBUG_TOPICS.config),
    get lostLines() {
      return lostLines;
    },
  };
}

/** User `pcp` can write the usual folder, so a link or file planted there must not redirect or reveal the log. */
function openLogFile(path: string): { fd: number; trouble?: string } {
  if (path === '-') return { fd: STDERR };
  let fd: number | undefined;
  try {
    fd = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0o600);
    const stats = fstatSync(fd);
    if (stats.isCharacterDevice()) return { fd };
    if (!stats.isFile() || stats.nlink > 1 || stats.uid !== process.geteuid?.()) {
      throw new Error("it is not a plain file of the agent's own");
    }
    fchmodSync(fd, 0o600);
    return { fd };
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    return { fd: STDERR, trouble: messageOf(error) };
  }
}

function spellOutErrors(_key: string, value: unknown): unknown {
  if (!(value instanceof Error)) return value;
  const { message, stack, code } = value as NodeJS.ErrnoException;
  return { type: value.constructor.name, message, stack, code };
}

/** JSON escapes the ASCII controls, but not the other characters that can drive or mislead a terminal. */
function escapeForTerminal(json: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escape);
}
