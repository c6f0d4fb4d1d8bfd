import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Deployment } from '../../install/deploy.js';
import { launcher } from '../../install/launcher.js';
import { agentFolder, configuredAgent } from '../../install/status.js';
import { PACKAGE_ROOT } from '../../os/package-info.js';
import { pcpSetting } from '../../os/pcp-conf.js';
import { shortNameLink } from './short-name.js';

const DOMAIN = 128;

/** The pipe agent's installation, with the domain and flags of any pipe agent that pmcd has now. */
export function planDeployment(): Deployment {
  const { domain = DOMAIN, command = [] } = configuredAgent('pipe') ?? {};
  const flags = command.slice(1);
  return {
    name: 'pipe',
    domain,
    args: flagValue(flags, 'domain') === undefined ? ['-d', String(domain), ...flags] : flags,
    entry: join(PACKAGE_ROOT, 'dist/agent/main.js'),
    uid: process.geteuid?.(),
    readers: 'everyone',
    scripts: ({ node, packageFolder }) => {
      const cli = [node, join(packageFolder, 'dist/cli/main.js')];
      return {
        pmdapipe: launcher([
          '/usr/bin/env',
          `PCP_PIPE_NODE=${node}`,
          join(packageFolder, 'pmdas/pipe/pmdapipe'),
        ]),
        'pcp-pipe': launcher(cli),
        Install: launcher([...cli, 'install']),
        Remove: launcher([...cli, 'remove']),
      };
    },
    links: links(),
  };
}

/** What the agent's `-c` names, if it has one. pmcd starts agents in its log folder. */
export function namedConfigPath({ args }: Deployment): string | undefined {
  const path = flagValue(args, 'config');
  return path && resolve(pcpSetting('PCP_LOG_DIR'), 'pmcd', path);
}

function flagValue(args: readonly string[], name: 'config' | 'domain'): string | undefined {
  const text = (short: string): { type: 'string'; short: string } => ({ type: 'string', short });
  const options = {
    config: text('c'),
    domain: text('d'),
    logfile: text('l'),
    memory: text('m'),
    debug: text('D'),
  };
  const value = parseArgs({ args: [...args], options, strict: false }).values[name];
  return typeof value === 'string' ? value : undefined;
}

function links(): Record<string, string> {
  const folder = agentFolder('pipe');
  const manuals = join(pcpSetting('PCP_MAN_DIR'), 'man1');
  const completions = resolve(pcpSetting('PCP_SHARE_DIR'), '../bash-completion/completions');
  const extras = [
    [manuals, 'pcp-pipe.1', 'dist/man/pcp-pipe.1'],
    [manuals, 'pcp-pipe-agent.1', 'dist/man/pcp-pipe-agent.1'],
    [completions, 'pcp-pipe', 'completions/pcp-pipe.bash'],
    [join(pcpSetting('PCP_VAR_DIR'), 'config/pmlogconf/tools'), 'pcp-pipe', 'examples/pcp/pipe.pmlogconf'],
  ] as const;
  return {
    ...Object.fromEntries(['Install', 'Remove', 'pmdapipe'].map((name) => [join(folder, name), name])),
    [join(folder, 'help')]: 'package/help',
    [join(pcpSetting('PCP_BINADM_DIR'), 'pcp-pipe')]: 'pcp-pipe',
    ...shortNameLink(),
    // A host that lacks one of these folders has no use for what goes in it.
    ...Object.fromEntries(
      extras
        .filter(([home]) => existsSync(home))
        .map(([home, name, file]) => [join(home, name), `package/${file}`]),
    ),
  };
}
