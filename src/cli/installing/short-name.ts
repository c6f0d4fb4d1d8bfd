import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDependable } from '../../install/copy-node.js';
import { linkState } from '../../install/runtime.js';
import { isSystemPcp } from '../../install/status.js';
import { pcpSetting } from '../../os/pcp-conf.js';
import { SYSTEM_PATH } from '../../os/system-path.js';

const FOLDER = '/usr/local/bin';

/** The link that puts `pcp-pipe` on everyone's PATH, where it is wanted and safe. */
export function shortNameLink(): Record<string, string> {
  const isRootsAlone = process.geteuid?.() === 0 && existsSync(FOLDER) && isDependable(FOLDER);
  return isSystemPcp() && isRootsAlone && !hasAnother() ? { [join(FOLDER, 'pcp-pipe')]: 'pcp-pipe' } : {};
}

/** Ours could hide npm's link, and `pcp-pipe install` would then install the old version again after an upgrade. */
function hasAnother(): boolean {
  // npx and pcp add these folders only for the moment.
  const isLasting = (folder: string): boolean =>
    !folder.endsWith('/node_modules/.bin') && folder !== pcpSetting('PCP_BINADM_DIR');
  return `${process.env.PATH ?? ''}:${SYSTEM_PATH}`
    .split(':')
    .filter((folder) => folder.startsWith('/') && isLasting(folder))
    .map((folder) => join(folder, 'pcp-pipe'))
    .some((path) => existsSync(path) && linkState(path, 'pipe') === 'taken');
}
