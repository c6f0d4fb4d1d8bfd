import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTool } from '../../src/install/tool.js';
import { shellQuote } from '../../src/os/shell-quote.js';
import { DESCRIPTION, INSTALL, OWNED_PATHS, REMOVE, type Payload } from './payload.js';

// Fedora's and RHEL's nodejs has epoch 1, which outranks any version that is given without it.
const spec = ({ root, version, release, summary, license, needsNode }: Payload): string => `Name: pcp-pipe
Version: ${version}
Release: ${release}
Summary: ${summary}
License: ${license}
AutoReqProv: no
Requires: pcp, util-linux, libstdc++.so.6()(64bit)${needsNode ? `, nodejs >= 1:${needsNode}` : ''}

# The files go in as they are: nothing is stripped, rewritten or added.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w3.gzdio

%description
${DESCRIPTION}

%install
cp -a ${shellQuote(root)}/. "%{buildroot}"

%post
${INSTALL}

%preun
if [ "$1" = 0 ]; then ${REMOVE}; fi

%files
%defattr(-,root,root,-)
${OWNED_PATHS.join('\n')}
`;

/** Returns the package's path. `work` is a folder to make. */
export function buildRpm(payload: Payload, work: string, out: string): string {
  mkdirSync(work);
  const file = join(work, 'pcp-pipe.spec');
  writeFileSync(file, spec(payload));
  const name = `pcp-pipe-${payload.version}-${payload.release}.${runTool('rpm', ['--eval', '%_target_cpu']).trim()}.rpm`;
  // Without _dbpath, rpmbuild would leave an empty database in the home folder.
  const macros = {
    _topdir: work,
    _tmppath: work,
    _dbpath: join(work, 'db'),
    _rpmdir: work,
    _rpmfilename: name,
  };
  const defines = Object.entries(macros).flatMap(([macro, value]) => ['--define', `${macro} ${value}`]);
  runTool('rpmbuild', ['-bb', '--quiet', ...defines, file]);
  copyFileSync(join(work, name), join(out, name));
  return join(out, name);
}
