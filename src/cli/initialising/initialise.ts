import { accessSync, constants, existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { Finder } from '../../follow/finder.js';
import type { SourceKeys } from '../../init/draft.js';
import { plainName } from '../../init/names.js';
import { propose, type Proposal } from '../../init/propose.js';
import { UnusableSample, bestOf, type SampleKind } from '../../init/sample.js';
import { tryOn } from '../../init/trial.js';
import { printable } from '../../model/text.js';
import { PACKAGE_ROOT } from '../../os/package-info.js';
import { SYSTEM_PATH } from '../../os/system-path.js';
import { formatReport } from '../trying/report.js';
import { callerName, chooseReader } from './choose-user.js';
import { sampleCommand, sampleFile } from './take-sample.js';

const RUN_LIMIT_MS = 10_000;
const SCHEDULE = { every: '30s' };
const MAX_FIELDS_SHOWN = 30;
/** What logrotate adds, as in `app.log.2.gz` and `app.log-20260131`. */
const ROTATION = /(\.\d{1,3}|-\d{8})?(\.gz)?$/;

export interface InitOptions extends Partial<Pick<SourceKeys, 'user' | 'allow'>> {
  readonly name?: string;
}

export interface Initialised {
  readonly yaml: string;
  /** It runs `cat` on a schedule, since the file is no log. */
  readonly isState: boolean;
  /** What the rules make of the sample, for a terminal. */
  readonly report: string;
}

function nameFor(given: string | undefined, path: string): string {
  const isAllowed = (name: string): boolean => /^[a-z]\w{0,254}$/i.test(name) && !/^(dis)?allow$/i.test(name);
  if (given === undefined) {
    const stem = basename(path).replace(/(?<=.)\.[A-Za-z]+$/, '');
    // A pattern such as `*.log` says less than its folder does.
    const name = plainName(/[*?[]/.test(stem) ? basename(dirname(path)) : stem, 'log');
    return isAllowed(name) ? name : `${name}_log`;
  }
  if (isAllowed(given)) return given;
  throw new Error(
    `"${given}" cannot name a command; use a letter, then letters, digits or _, and not allow or disallow`,
  );
}

function proposeFor(origin: string, kind: SampleKind, bytes: Buffer, afterword = ''): Proposal {
  const readExample = (file: string): string => readFileSync(join(PACKAGE_ROOT, 'examples', file), 'utf8');
  try {
    return propose({ kind, bytes, origin, readExample });
  } catch (error) {
    throw error instanceof UnusableSample
      ? new UnusableSample(`${origin} ${error.message}${afterword}`)
      : error;
  }
}

function finish(
  { title, draft, isState, unused }: Proposal,
  name: string,
  source: SourceKeys,
  sample: { bytes: Buffer; file?: string },
  notes: readonly (string | false | undefined)[],
): Initialised {
  const yaml = draft.toYaml(name, source);
  const { totals, findings } = tryOn(yaml, sample.bytes, sample.file);
  const more = unused.length > MAX_FIELDS_SHOWN ? ', and more' : '';
  const leftOut =
    unused.length > 0 &&
    `Fields that no metric uses: ${unused.slice(0, MAX_FIELDS_SHOWN).join(', ')}${more}.`;
  const ending = [leftOut, ...notes].flatMap((note) => (note ? `\n${printable(note)}\n` : [])).join('');
  return {
    yaml,
    isState,
    report: `The sample looks like ${title}. It gives:\n\n${formatReport(totals, findings)}${ending}`,
  };
}

/** The files that a path or a pattern stands for, and how to follow them. */
export function filesAt(given: string): { follow: string; paths: string[] } {
  const path = resolve(given);
  if (!existsSync(path) && /[*?[]/.test(path)) {
    return { follow: path, paths: new Finder([path], [], () => {}).matches.map((match) => match.path) };
  }
  // An old log is a good sample when today's is still empty.
  const live = path.replace(ROTATION, '');
  const isRotated = live !== path && (existsSync(live) || path.endsWith('.gz'));
  return {
    follow: (isRotated ? live : path).replace(/[*?[\\]/g, '\\$&'),
    paths: [path, ...(isRotated ? [live] : [])].filter(existsSync),
  };
}

export async function initFile(given: string, options: InitOptions = {}): Promise<Initialised> {
  if (given === '-' || statSync(given, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error(`${given} is not a regular file; name a log, or a command after --`);
  }
  const { follow, paths } = filesAt(given);
  const name = nameFor(options.name, follow);
  const file = existsSync(given) ? resolve(given) : bestOf(paths, (path) => statSync(path).size);
  if (file === undefined) throw new Error(`there is no file ${given}; to sample a command, put -- before it`);
  const bytes = await sampleFile(file);
  // The kernel's files are made afresh for each reader, and never grow.
  const isKernel = /^\/(proc|sys)\//.test(file);
  const proposal = proposeFor(given, isKernel ? 'run' : 'file', bytes);
  const user = options.user ?? (await chooseReader(paths));
  const reading = isKernel || proposal.isState ? { run: ['cat', file], start: SCHEDULE } : { follow };
  return finish(proposal, name, { user: user ?? 'root', ...reading, allow: options.allow }, { bytes, file }, [
    !user &&
      `No account can read ${file}: even root follows files without its capabilities. Change its mode or owner.`,
    proposal.isState && 'This is no log that grows, so the rules read all of it on a schedule.',
  ]);
}

function findProgram(program: string, folders: string): string | undefined {
  const paths = program.includes('/')
    ? [resolve(program)]
    : folders.split(':').map((folder) => resolve(folder, program));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  });
}

/** One word that is no program, such as `ps ax | wc -l`, is for the shell. */
export async function initCommand(
  words: readonly string[],
  options: InitOptions = {},
  limitMs = RUN_LIMIT_MS,
): Promise<Initialised> {
  const [first = '', ...rest] = words;
  const program = findProgram(first, process.env.PATH ?? SYSTEM_PATH);
  const isScript = !program && rest.length === 0 && /\s/.test(first);
  if (!program && !isScript) throw new Error(`there is no program ${first} that you can run`);
  const name = nameFor(options.name, program ?? first.trim().split(/\s/)[0] ?? '');
  const origin = words.join(' ');
  if (process.stderr.isTTY)
    process.stderr.write(`Running it for ${limitMs / 1000} s at most, or until Ctrl-C.\n`);
  const { bytes, stderr, wasStopped, failure } = await sampleCommand(
    program ? [program, ...rest] : ['/bin/sh', '-c', first],
    limitMs,
  );
  const afterword = [
    failure && `It ${failure}.`,
    wasStopped && bytes.length === 0 && 'If it holds its output back, put stdbuf -oL before it.',
    stderr && `Rules do not see stderr, where it wrote:\n${stderr}`,
  ].flatMap((line) => (line ? `\n${line}` : []));
  const proposal = proposeFor(
    `the output of ${origin}`,
    wasStopped ? 'stream' : 'run',
    bytes,
    afterword.join(''),
  );

  const files = (program ? rest : first.split(/\s+/)).filter((word) => word !== '' && existsSync(word));
  const caller = await callerName();
  const user =
    caller === 'root'
      ? ((await chooseReader([...(program ? [program] : []), ...files].map((path) => resolve(path)))) ??
        caller)
      : caller;
  const source: SourceKeys = {
    user,
    // The agent looks for programs only in the system's folders.
    run: program
      ? [!first.includes('/') && findProgram(first, SYSTEM_PATH) === program ? first : program, ...rest]
      : first,
    cwd: files.every((path) => isAbsolute(path)) ? undefined : process.cwd(),
    start: wasStopped ? 'always' : SCHEDULE,
  };
  return finish(proposal, name, source, { bytes }, [
    failure && `The command ${failure}.`,
    user !== caller &&
      `The sample was taken as root, but the rules run the command as ${user}. pcp-pipe try shows whether that is enough.`,
    !wasStopped &&
      !proposal.isState &&
      'Every run counts its lines again. If it prints old lines, make it wait for new ones, with start: always.',
  ]);
}
