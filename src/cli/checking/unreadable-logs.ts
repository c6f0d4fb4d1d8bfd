import { dirname } from 'node:path';
import type { Command } from '../../config/command.js';
import { warningAt, type Problem } from '../../config/problem.js';
import { messageOf } from '../../model/errors.js';
import { findUser } from '../../os/accounts.js';
import { unreadableBy } from '../../process/readable.js';
import { Finder } from '../../follow/finder.js';

interface Follower {
  readonly command: Command;
  readonly paths: readonly string[];
}

/** Warns of each followed file that its command's user cannot read. Only root can tell. */
export async function unreadableLogWarnings(commands: readonly Command[]): Promise<Problem[]> {
  if (process.geteuid?.() !== 0) return [];
  const byUser = new Map<string, Follower[]>();
  for (const command of commands) {
    const paths = command.action.kind === 'follow' ? pathsToRead(command.action.patterns) : [];
    if (paths.length === 0) continue;
    const followers = byUser.get(command.user) ?? [];
    followers.push({ command, paths });
    byUser.set(command.user, followers);
  }
  const warnings: Problem[][] = [];
  for (const [user, followers] of byUser) warnings.push(await warningsFor(user, followers));
  return warnings.flat();
}

/** The files that match now, after the folders that a wildcard has to list on the way to them. */
function pathsToRead(patterns: readonly string[]): string[] {
  // A pattern that cannot be followed at all has a warning of its own.
  const { matches, consulted } = new Finder(patterns, [], () => {});
  const onTheWay = new Set(matches.flatMap(({ path }) => [path, ...foldersAbove(path)]));
  return consulted.filter((path) => onTheWay.has(path));
}

const foldersAbove = (path: string): string[] =>
  path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))];

async function warningsFor(user: string, followers: readonly Follower[]): Promise<Problem[]> {
  // So has a user who is unknown.
  const account = await findUser(user).catch(() => undefined);
  if (!account) return [];
  try {
    const unreadable = new Set(
      await unreadableBy(account, [...new Set(followers.flatMap(({ paths }) => paths))]),
    );
    return followers.flatMap(({ command, paths }) => {
      const [first, ...others] = paths.filter((path) => unreadable.has(path));
      if (first === undefined) return [];
      const more = others.length > 0 ? `, nor ${others.length} more` : '';
      const hint =
        account.uid === 0
          ? "even root follows files without its capabilities, so name the file's owner as user"
          : `name the file's owner as user, or let ${user} read it and enter the folders above it`;
      return [warningAt(command.at, `user ${user} cannot read "${first}"${more}`, hint)];
    });
  } catch (error) {
    const message = `cannot tell whether user ${user} can read the followed files: ${messageOf(error)}`;
    return followers.map(({ command }) => warningAt(command.at, message, 'try it by hand as that user'));
  }
}
