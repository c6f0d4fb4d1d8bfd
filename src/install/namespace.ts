import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errnoOf } from '../model/errors.js';
import { pcpSetting } from '../os/pcp-conf.js';
import type { Changes } from './changes.js';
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

/** The domains that have metrics under this top-level name. */
export function domainsUnder(name: string): number[] {
  if (!existsSync(rootFile())) return [];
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
  const folder = mkdtempSync(join(tmpdir(), 'pcp-pipe-pmns-'));
  changes.atEnd(() => rmSync(folder, { recursive: true }));
  const draft = join(folder, 'draft');
  const entry = join(folder, 'entry');
  const merged = join(folder, 'merged');
  copyFileSync(rootFile(), draft);
  if (present) runTool(adminTool('pmnsdel'), ['-n', draft, name]);
  if (domain !== undefined) {
    writeFileSync(entry, `root {\n\t${name}\t${domain}:*:*\n}\n`);
    runTool(adminTool('pmnsmerge'), ['-f', draft, entry, merged]);
  }
  changes.replaceFile(rootFile(), readFileSync(domain === undefined ? draft : merged));
}
