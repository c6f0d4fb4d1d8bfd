import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTool } from '../../src/install/tool.js';
import { DESCRIPTION, INSTALL, REMOVE, type Payload } from './payload.js';

const SCRIPTS = {
  // dpkg says abort-remove after a removal that failed, which Remove has undone by itself.
  postinst: `if [ "$1" = configure ]; then ${INSTALL}; fi`,
  prerm: `if [ "$1" = remove ]; then ${REMOVE}; fi`,
};

/** Returns the package's path. It adds a DEBIAN folder to the payload. */
export function buildDeb({ root, version, release, summary, needsNode }: Payload, out: string): string {
  const architecture = runTool('dpkg', ['--print-architecture']).trim();
  const control = `Package: pcp-pipe
Version: ${version}-${release}
Architecture: ${architecture}
Maintainer: pcp-pipe <root@localhost>
Installed-Size: ${parseInt(runTool('du', ['-sk', root]))}
Depends: pcp, libstdc++6${needsNode ? `, nodejs (>= ${needsNode})` : ''}
Section: utils
Priority: optional
Description: ${summary}
${DESCRIPTION.replace(/^/gm, ' ')}
`;
  const sums = runTool('sh', ['-ec', 'cd "$0"; find usr -type f -exec md5sum {} +', root]);
  const folder = join(root, 'DEBIAN');
  mkdirSync(folder);
  writeFileSync(join(folder, 'control'), control);
  writeFileSync(join(folder, 'md5sums'), sums);
  for (const [name, script] of Object.entries(SCRIPTS)) {
    writeFileSync(join(folder, name), `#!/bin/sh\nset -e\n${script}\n`, { mode: 0o755 });
  }
  const path = join(out, `pcp-pipe_${version}-${release}_${architecture}.deb`);
  // Every dpkg reads gzip, and xz takes a minute over Node.
  runTool('dpkg-deb', ['--root-owner-group', '-Zgzip', '-z3', '--build', root, path]);
  return path;
}
