import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { errnoOf, messageOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import type { Changes } from './changes.js';
import { idsOf } from './processes.js';
import { runTool } from './tool.js';
import { waitUntil } from './wait.js';

const LOCK_SECONDS = 60;

const rootFile = (): string => process.env.PMNS_DEFAULT ?? join(pcpSetting('PCP_VAR_DIR'), 'pmns/root');
const adminTool = (name: string): string => join(pcpSetting('PCP_BINADM_DIR'), name);

/** Takes the lock that PCP's own Install scripts take, which also keeps two of ours apart. */
export async function lockNamespace(changes: Changes): Promise<void> {
  const lock = `${rootFile()}.lock`;
  const take = (): boolean => {
    try {
      writeFileSync(lock, '', { flag: 'wx', mode: 0 });
      return true;
    } catch (error) {
      if (errnoOf(error) === 'EEXIST') return false;
      throw error;
    }
  };
  if (!(await waitUntil(LOCK_SECONDS, take))) {
    throw new Error(`another installation holds ${lock}; if none is running, delete that file`);
  }
  changes.atEnd(() => rmSync(lock, { force: true }));
}

/** PCP builds the namespace when pmcd first starts. */
export const hasNamespace = (): boolean => existsSync(rootFile());

/** Throws if pmcd could not load the namespace again, which would leave it without any names at all. */
export function checkNamespace(pmcd: number | undefined): void {
  const file = rootFile();
  // pmcd reads it as root when it starts, but as its own user from then on.
  const ids = pmcd !== undefined && process.geteuid?.() === 0 ? idsOf(pmcd) : undefined;
  try {
    runTool(join(pcpSetting('PCP_BIN_DIR'), 'pminfo'), ['-n', file], ids);
  } catch (cause) {
    const advice = `Mend it and let everyone read it, or delete it and run ./Rebuild in ${dirname(file)}.`;
    throw new Error(`pmcd cannot load its namespace, ${file}\n${messageOf(cause)}\n${advice}`, { cause });
  }
}

/** The domains that have metrics under this top-level name. */
export function domainsUnder(name: string): number[] {
  if (!hasNamespace()) return [];
  const listing = runTool(adminTool('pmcpp'), [rootFile()]);
  const blocks = [...listing.matchAll(/^\s*([\w.]+)\s*\{([^}]*)\}/gm)];
  const leaves = blocks.flatMap(([, parent = '', body = '']) =>
    [...body.matchAll(/(\w+)\s+(\d+):/g)].map(([, leaf, domain]) => ({
      top: parent === 'root' ? leaf : parent.split('.')[0],
      domain: Number(domain),
    })),
  );
  return [...new Set(leaves.filter(({ top }) => top === name).map(({ domain }) => domain))];
}

/** Hands the whole name to the agent of this domain, or with no domain deletes it. */
export function assignName(changes: Changes, name: string, domain?: number): void {
  const present = domainsUnder(name).length > 0;
  if (!present && domain === undefined) return;
  const own = `root {\n\t${name}\t${domain}:*:*\n}\n`;
  if (!hasNamespace()) return seedNamespace(changes, own);
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-pmns-'));
  changes.atEnd(() => rmSync(folder, { recursive: true }));
  const draft = join(folder, 'draft');
  const entry = join(folder, 'entry');
  const merged = join(folder, 'merged');
  copyFileSync(rootFile(), draft);
  if (present) runTool(adminTool('pmnsdel'), ['-n', draft, name]);
  if (domain !== undefined) {
    writeFileSync(entry, own);
    runTool(adminTool('pmnsmerge'), ['-f', draft, entry, merged]);
  }
  changes.replaceFile(rootFile(), readFileSync(domain === undefined ? draft : merged));
}

/** Leaves a first namespace, to which PCP adds the other agents' names when pmcd starts. */
function seedNamespace(changes: Changes, text: string): void {
  const request = join(dirname(rootFile()), '.NeedRebuild');
  if (!existsSync(request)) changes.createFile(request, '');
  changes.createFile(rootFile(), text);
}
