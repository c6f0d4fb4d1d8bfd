import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as prompts from '@clack/prompts';
import { stringify } from 'yaml';
import { printable } from '../../model/text.js';
import { messageOf } from '../../model/errors.js';
import { findGroupId, findUserId } from '../../os/accounts.js';
import { chooseReader } from '../initialising/choose-user.js';
import { filesAt, initFile, type InitOptions } from '../initialising/initialise.js';

type Allowed = 'everyone' | Partial<Record<'users' | 'groups', string[]>>;

const NAME = /^[a-z]\w{0,63}$/i;

/** Asks for log files and commands until the operator is done. Returns a YAML file for each, by path. */
export async function askForCommands(
  folder: string,
  existing: Iterable<string>,
): Promise<Map<string, string>> {
  const names = new Set(existing);
  const pathOf = (name: string): string => join(folder, `${name}.yaml`);
  const files = new Map<string, string>();
  prompts.intro('Install pcp-pipe');
  for (let source; (source = await askSource());) {
    const name = await askText('Its instance name, which people will use for it', (text) => {
      if (!NAME.test(text)) return 'Use a letter, then up to 63 letters, digits or _';
      if (/^(dis)?allow$/i.test(text)) return 'That word is kept for access rules';
      if (names.has(text)) return 'Another command has that name';
      return existsSync(pathOf(text)) ? `${pathOf(text)} exists already` : undefined;
    });
    const [user = ''] =
      'follow' in source
        ? await askAccounts(
            'The user whose rights it is read with',
            'user',
            await likelyReader(source.follow),
          )
        : await askAccounts('The user that it runs as', 'user', 'nobody');
    const allow = await askAllowed();
    const withMetrics = 'follow' in source && (await offerMetrics(source.follow, { name, user, allow }));
    names.add(name);
    files.set(
      pathOf(name),
      withMetrics || stringify({ commands: { [name]: { user, ...source, allow } } }, { lineWidth: 0 }),
    );
  }
  prompts.outro('Installing');
  return files;
}

async function askSource(): Promise<{ follow: string } | { run: string } | undefined> {
  const kind = await choose('Add a log file or a command?', {
    done: 'No, install now',
    follow: 'A log file to follow',
    run: 'A command to run on request',
  });
  if (kind === 'done') return undefined;
  if (kind === 'run') return { run: await askText('The command, as for the shell') };
  const follow = await askText('The path of the log file, which may hold *', (text) => {
    if (!text.startsWith('/')) return 'Give the whole path, starting with /';
    return existsSync(text) && !statSync(text).isFile() ? 'That is not a regular file' : undefined;
  });
  return { follow };
}

async function likelyReader(path: string): Promise<string> {
  return (await chooseReader(filesAt(path).paths)) ?? 'root';
}

/** What `init` makes of the log, if that is anything and the operator wants it. */
async function offerMetrics(path: string, options: InitOptions): Promise<string | undefined> {
  const made = await initFile(path, options).catch((error: unknown) => {
    prompts.log.info(`No metrics for now: ${printable(messageOf(error))}`);
  });
  // The operator asked to follow the file, which rules that read it on a schedule would not do.
  if (!made || made.isState) return undefined;
  prompts.log.message(made.report.trimEnd());
  const answer = await choose('Publish these metrics too? Anyone who can reach pmcd can read them', {
    no: 'No, only follow it',
    yes: 'Yes',
  });
  return answer === 'yes' ? made.yaml : undefined;
}

async function askAllowed(): Promise<Allowed | undefined> {
  const who = await choose('Who may use it?', {
    root: 'Only root',
    group: 'Root and some groups',
    user: 'Root and some users',
    everyone: 'Everyone, even callers that pmcd cannot identify',
  });
  if (who === 'root') return undefined;
  if (who === 'everyone') return who;
  return { [`${who}s`]: await askAccounts(`Which ${who}s? Put spaces between them`, who) };
}

/** Asks until every name is an account's. With a default, it takes one name only. */
async function askAccounts(message: string, kind: 'user' | 'group', byDefault?: string): Promise<string[]> {
  for (;;) {
    const onlyOne = (text: string): string | undefined =>
      byDefault && /[\s,]/.test(text) ? 'Give one name' : undefined;
    const names = (await askText(message, onlyOne, byDefault)).split(/[\s,]+/);
    const ids = await Promise.all(
      names.map((name) => (kind === 'user' ? findUserId(name) : findGroupId(name))),
    );
    const unknown = names[ids.indexOf(undefined)];
    if (unknown === undefined) return names;
    prompts.log.warn(`This host has no ${kind} named "${printable(unknown)}"`);
  }
}

async function askText(
  message: string,
  objection?: (text: string) => string | undefined,
  defaultValue?: string,
): Promise<string> {
  const orDefault = (typed = ''): string => typed.trim() || (defaultValue ?? '');
  const validate = (typed?: string): string | undefined =>
    orDefault(typed) ? objection?.(orDefault(typed)) : 'Type an answer';
  return orDefault(
    answered(await prompts.text({ message, validate, defaultValue, placeholder: defaultValue })),
  );
}

async function choose<Choice extends string>(
  message: string,
  labels: Record<Choice, string>,
): Promise<Choice> {
  const options = Object.entries<string>(labels).map(([value, label]) => ({ value, label }));
  return answered(await prompts.select({ message, options })) as Choice;
}

function answered(answer: string | symbol): string {
  if (typeof answer === 'symbol') throw new Error('cancelled; nothing was changed');
  return answer;
}
