import { existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { writeWithMode } from '../../src/install/changes.js';
import { librariesOf } from '../../src/install/copy-node.js';
import { copyPackages, copyTree, makePublicFolder } from '../../src/install/copy-packages.js';
import { launcher } from '../../src/install/launcher.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';

/** What both kinds of package hold and say. */
export interface Payload {
  /** The files, as they will lie below `/`. */
  readonly root: string;
  readonly version: string;
  /** Names a bundled Node, so that a package with a newer one is an upgrade. */
  readonly release: string;
  readonly summary: string;
  readonly license: string;
  /** The oldest Node that will do, unless one is bundled. */
  readonly needsNode?: string;
}

const HOME = '/usr/lib/pcp-pipe';
const PROGRAM = '/usr/bin/pcp-pipe';
const DOCS = '/usr/share/doc/pcp-pipe';
export const OWNED_PATHS = [HOME, PROGRAM, DOCS];

// Install runs the agent from a copy, so unpacking a new version does not disturb the old, and a failed upgrade is undone.
export const INSTALL = `PCP_PIPE_NO_START=1 ${PROGRAM} install --no-questions`;
export const REMOVE = `${PROGRAM} remove`;
export const DESCRIPTION = `An agent for pmcd that runs preset commands for permitted users, follows logs,
and serves their lines as events and metrics. It takes the place of pmdapipe.`;

const NEVER_RUN =
  /\.([cm]?ts|map|md|cc|hh?|inc|S|asm)$|^(tests?|docs?|bench(marks?)?|examples?|vendor)(\.js)?$/;
const LICENCE = /^(licen[cs]e|notice|copying)/i;
/** The C and C++ libraries, which every host has. */
const BASE_LIBRARY = /^(ld[-6]|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|atomic)\.so)/;

interface Manifest {
  readonly version: string;
  readonly description: string;
  readonly license: string;
  readonly engines: { readonly node: string };
}

export function stagePayload(root: string, withNode: boolean): Payload {
  const home = join(root, HOME);
  const node = withNode ? join(HOME, bundleNode(home)) : '/usr/bin/node';
  const entry = copyPackages(join(PACKAGE_ROOT, 'dist/cli/main.js'), home);
  prune(join(home, 'modules'));
  for (const path of ['dist/types', 'Install', 'Remove'])
    rmSync(join(home, 'package', path), { recursive: true });

  makePublicFolder(join(root, dirname(PROGRAM)));
  writeWithMode(join(root, PROGRAM), launcher([node, join(HOME, entry)]), 0o755);
  copyTree(join(PACKAGE_ROOT, 'LICENSE'), join(root, DOCS, 'copyright'));
  copyTree(join(PACKAGE_ROOT, 'README.md'), join(root, DOCS, 'README.md'));
  for (const name of ['docs', 'examples'])
    symlinkSync(`../../../lib/pcp-pipe/package/${name}`, join(root, DOCS, name));

  const { version, description, license, engines } = JSON.parse(
    readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'),
  ) as Manifest;
  return {
    root,
    // Both formats sort a `~` before the release that it leads up to.
    version: version.replaceAll('-', '~'),
    release: withNode ? `1.node${process.versions.node}` : '1',
    summary: description,
    license,
    ...(withNode ? {} : { needsNode: engines.node.replace('>=', '') }),
  };
}

/** Deletes the sources, types, tests and manuals of npm packages. Their licences stay. */
function prune(folder: string, isUnused = false): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const unused = isUnused || (NEVER_RUN.test(entry.name) && basename(folder) !== 'node_modules');
    if (entry.isDirectory()) prune(path, unused);
    else if (unused && !LICENCE.test(entry.name)) rmSync(path);
  }
  if (readdirSync(folder).length === 0) rmSync(folder, { recursive: true });
}

/** Copies this Node and its licence, and returns its path below `home`. */
function bundleNode(home: string): string {
  const node = process.execPath;
  const advice = 'run this with a Node from nodejs.org';
  const extra = librariesOf(node).find((path) => !BASE_LIBRARY.test(basename(path)));
  if (extra) throw new Error(`${node} needs ${extra}, which another host may lack; ${advice}`);
  const licence = [
    'LICENSE',
    'share/doc/nodejs/LICENSE',
    'share/doc/nodejs/copyright',
    'share/doc/node/LICENSE',
  ]
    .map((path) => join(node, '../..', path))
    .find((path) => existsSync(path));
  if (!licence) throw new Error(`${node} has no licence file to go with it; ${advice}`);
  copyTree(licence, join(home, 'node/LICENSE'));
  copyTree(node, join(home, 'node/bin/node'));
  return 'node/bin/node';
}
