import * as fs from 'node:fs';
import { join } from 'node:path';
import { writeWithMode, type Changes } from './changes.js';
import { provideNode } from './copy-node.js';
import { copyPackages, makePublicFolder } from './copy-packages.js';
import { agentFolder, runtimeFolder } from './status.js';

/** Where things will be once the runtime is in place. */
export interface RuntimePaths {
  readonly node: string;
  readonly entry: string;
  readonly packageFolder: string;
}

export interface RuntimePlan {
  readonly name: string;
  /** A JavaScript file. The package that holds it is copied. */
  readonly entry: string;
  /** Who may enter the copy besides its owner, since a package can hold passwords. */
  readonly readers: 'everyone' | 'none' | { readonly gid: number };
  /** The scripts of the runtime folder, by name. One must be `pmdaNAME`. */
  scripts(paths: RuntimePaths): Readonly<Record<string, string>>;
  /** Symlinks to add where their names are free: from a path on the host, to one below the runtime folder. */
  readonly links: Readonly<Record<string, string>>;
}

const LINKS_FILE = 'links.json';
const LINKS_VERSION = 1;

const discard = (folder: string): void => fs.rmSync(folder, { recursive: true, force: true });

/** Builds the runtime beside the one in use, and returns its folder. */
export function draftRuntime(changes: Changes, plan: RuntimePlan): string {
  const runtime = runtimeFolder(plan.name);
  const draft = `${runtime}.new`;
  changes.makeFolder(agentFolder(plan.name));
  discard(draft);
  changes.onUndo(() => discard(draft));
  makePublicFolder(draft);
  if (plan.readers === 'none') fs.chmodSync(draft, 0o700);
  else if (plan.readers !== 'everyone') {
    fs.chownSync(draft, -1, plan.readers.gid);
    fs.chmodSync(draft, 0o750);
  }

  const entry = join(runtime, copyPackages(fs.realpathSync(plan.entry), draft));
  const paths = { entry, node: provideNode(draft, runtime), packageFolder: join(runtime, 'package') };
  for (const [name, script] of Object.entries(plan.scripts(paths)))
    writeWithMode(join(draft, name), script, 0o755);
  const record = { version: LINKS_VERSION, links: Object.keys(plan.links) };
  writeWithMode(join(draft, LINKS_FILE), `${JSON.stringify(record, null, 2)}\n`, 0o644);
  return draft;
}

/** Moves the draft into place and links to it. Returns the links whose names were taken. */
export function adoptRuntime(changes: Changes, { name, links }: RuntimePlan, draft: string): string[] {
  retireRuntime(changes, name);
  changes.rename(draft, runtimeFolder(name));
  const taken: string[] = [];
  for (const [path, target] of Object.entries(links)) {
    if (linkState(path, name) === 'taken') taken.push(path);
    else if (linkState(path, name) === 'free') changes.link(path, join(runtimeFolder(name), target));
  }
  return taken;
}

/** Takes away the runtime, if there is one, and the links that still lead into it. */
export function retireRuntime(changes: Changes, name: string): void {
  const runtime = runtimeFolder(name);
  const retired = `${runtime}.old`;
  discard(retired);
  if (!fs.existsSync(runtime)) return;
  for (const path of recordedLinks(runtime)) {
    if (linkState(path, name) === 'ours') changes.unlink(path);
  }
  changes.rename(runtime, retired);
  // If it could not be moved back, it is the only copy.
  let undoing = false;
  changes.onUndo(() => (undoing = true));
  changes.atEnd(() => undoing || discard(retired));
}

function recordedLinks(runtime: string): string[] {
  const file = join(runtime, LINKS_FILE);
  if (!fs.existsSync(file))
    throw new Error(`${runtime} was not made by pcp-pipe, as it has no ${LINKS_FILE}`);
  const { version, links } = JSON.parse(fs.readFileSync(file, 'utf8')) as {
    version: number;
    links: string[];
  };
  if (version > LINKS_VERSION)
    throw new Error(`${file} is from a later pcp-pipe; remove the agent with that one`);
  return links;
}

export function linkState(path: string, name: string): 'free' | 'ours' | 'taken' {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return 'free';
  return stats.isSymbolicLink() && fs.readlinkSync(path).startsWith(`${runtimeFolder(name)}/`)
    ? 'ours'
    : 'taken';
}
